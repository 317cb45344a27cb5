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

/**
 * The suite runs each test once for each of Netty's three allocators. Those runs take turns on the
 * three paths, rather than multiply with them: shared memory, TCP, and shared memory with children
 * whose connections live on another loop.
 */
final class Permutations implements AutoCloseable {
  private final Loops sharedMemory = new Loops(Route.SHARED_MEMORY);
  private final Loops tcp = new Loops(Route.TCP);

  /** Makes the workers now, as some tests allow three seconds for all their runs. */
  Permutations() {
    for (Loops loops : List.of(sharedMemory, tcp)) {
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
    return run % 2 == 0 ? sharedMemory : tcp;
  }

  @Override
  public void close() {
    sharedMemory.close();
    tcp.close();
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
