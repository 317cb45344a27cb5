package dev.ucxjava.netty;

import static org.assertj.core.api.Assertions.assertThat;

import dev.ucxjava.Context;
import dev.ucxjava.Poller;
import dev.ucxjava.testing.Route;
import io.netty.bootstrap.Bootstrap;
import io.netty.bootstrap.ServerBootstrap;
import io.netty.channel.EventLoopGroup;
import io.netty.channel.IoHandlerFactory;
import io.netty.channel.MultiThreadIoEventLoopGroup;
import io.netty.util.concurrent.Future;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.function.Function;

/** One loop each for a server, its children and its clients, on a context of their own. */
public final class Loops implements AutoCloseable {
  public final Context context;
  public final EventLoopGroup parent;
  public final EventLoopGroup children;
  public final EventLoopGroup clients;

  public Loops(Route route) {
    this(route.context());
  }

  public Loops(Context context) {
    this(context, UcxIoHandler::newFactory);
  }

  public Loops(Context context, Function<Context, IoHandlerFactory> factories) {
    this.context = context;
    IoHandlerFactory factory = factories.apply(context);
    parent = new MultiThreadIoEventLoopGroup(1, factory);
    children = new MultiThreadIoEventLoopGroup(1, factory);
    clients = new MultiThreadIoEventLoopGroup(1, factory);
  }

  public ServerBootstrap server() {
    return new ServerBootstrap().group(parent, children).channel(UcxServerSocketChannel.class);
  }

  public Bootstrap client() {
    return new Bootstrap().group(clients).channel(UcxSocketChannel.class);
  }

  /** The bytes that core has copied for all loops, rather than leave them where they are. */
  public long bytesCopied() {
    try (Poller observer = context.newPoller()) {
      return observer.stats().bytesCopied();
    }
  }

  public static void shutDown(EventLoopGroup... groups) {
    List<? extends Future<?>> ends =
        List.of(groups).stream()
            .map(group -> group.shutdownGracefully(0, 5, TimeUnit.SECONDS))
            .toList();
    ends.forEach(end -> assertThat(end.awaitUninterruptibly(40_000)).as("terminated").isTrue());
  }

  @Override
  public void close() {
    shutDown(parent, children, clients);
    context.close();
  }
}
