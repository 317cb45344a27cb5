package dev.ucxjava.netty.suite;

import dev.ucxjava.netty.Loops;
import dev.ucxjava.testing.Route;
import io.netty.bootstrap.Bootstrap;
import io.netty.bootstrap.ServerBootstrap;
import io.netty.channel.Channel;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelInboundHandlerAdapter;
import io.netty.channel.ChannelOutboundHandlerAdapter;
import io.netty.channel.ChannelPromise;
import io.netty.channel.EventLoopGroup;
import io.netty.testsuite.transport.TestsuitePermutation.BootstrapComboFactory;
import io.netty.testsuite.transport.TestsuitePermutation.BootstrapFactory;
import io.netty.util.NetUtil;
import io.netty.util.concurrent.PromiseNotifier;
import java.net.SocketAddress;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Stream;

/**
 * The suite runs each test once for each of Netty's three allocators. Those runs take turns on the
 * three lanes, rather than multiply with them. In the third, a server's connections live on another
 * loop than their channels.
 */
final class Permutations implements AutoCloseable {
  private final List<Loops> lanes =
      Stream.of(Route.SHARED_MEMORY, Route.SOCKET, Route.TCP).map(Loops::new).toList();

  /** Makes the workers now, as some tests allow three seconds for all their runs. */
  Permutations() {
    for (Loops loops : lanes) {
      Channel server =
          loops
              .server()
              .childHandler(new ChannelInboundHandlerAdapter())
              .bind(NetUtil.LOCALHOST, 0)
              .syncUninterruptibly()
              .channel();
      loops
          .client()
          .handler(new ChannelInboundHandlerAdapter())
          .connect(server.localAddress())
          .syncUninterruptibly()
          .channel()
          .close();
      server.close();
    }
  }

  List<BootstrapComboFactory<ServerBootstrap, Bootstrap>> pairs() {
    BootstrapFactory<ServerBootstrap> servers = servers().getFirst();
    AtomicInteger run = new AtomicInteger();
    return List.of(
        new BootstrapComboFactory<>() {
          @Override
          public ServerBootstrap newServerInstance() {
            return servers.newInstance();
          }

          @Override
          public Bootstrap newClientInstance() {
            return loopsOf(run.getAndIncrement()).client();
          }
        });
  }

  List<BootstrapFactory<ServerBootstrap>> servers() {
    AtomicInteger runs = new AtomicInteger();
    return List.of(
        () -> {
          int run = runs.getAndIncrement();
          Loops loops = loopsOf(run);
          return run == 2
              ? loops.server().handler(new MoveAfterBind(loops.children))
              : loops.server();
        });
  }

  /** Clients that reach the plain TCP server which a test has made through a gateway. */
  List<BootstrapFactory<Bootstrap>> clientsOfSockets() {
    AtomicInteger run = new AtomicInteger();
    return List.of(() -> Gateway.client(loopsOf(run.getAndIncrement())));
  }

  List<BootstrapFactory<Bootstrap>> clients() {
    AtomicInteger run = new AtomicInteger();
    return List.of(() -> loopsOf(run.getAndIncrement()).client());
  }

  Loops loopsOf(int run) {
    return lanes.get(run % lanes.size());
  }

  @Override
  public void close() {
    lanes.forEach(Loops::close);
  }

  /** The listener stays behind, and with it the connections that it accepts. */
  private static final class MoveAfterBind extends ChannelOutboundHandlerAdapter {
    private final EventLoopGroup destination;

    MoveAfterBind(EventLoopGroup destination) {
      this.destination = destination;
    }

    @Override
    public void bind(ChannelHandlerContext context, SocketAddress address, ChannelPromise promise) {
      context.bind(address).syncUninterruptibly();
      context
          .deregister()
          .addListener(
              _ -> PromiseNotifier.cascade(destination.register(context.channel()), promise));
    }
  }
}
