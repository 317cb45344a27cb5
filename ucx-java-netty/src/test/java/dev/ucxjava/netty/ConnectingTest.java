package dev.ucxjava.netty;

import static dev.ucxjava.testing.Waits.await;
import static java.nio.charset.StandardCharsets.US_ASCII;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.ucxjava.Endpoint;
import dev.ucxjava.Worker;
import dev.ucxjava.testing.Bytes;
import dev.ucxjava.testing.Pair;
import dev.ucxjava.testing.Route;
import io.netty.bootstrap.Bootstrap;
import io.netty.bootstrap.ServerBootstrap;
import io.netty.channel.Channel;
import io.netty.channel.ChannelFuture;
import io.netty.channel.ChannelInitializer;
import io.netty.channel.ChannelOption;
import io.netty.channel.ConnectTimeoutException;
import io.netty.channel.EventLoopGroup;
import io.netty.channel.MultiThreadIoEventLoopGroup;
import io.netty.channel.nio.NioIoHandler;
import java.io.IOException;
import java.lang.management.ManagementFactory;
import java.net.BindException;
import java.net.ConnectException;
import java.net.InetSocketAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.net.SocketException;
import java.nio.channels.ClosedChannelException;
import java.nio.channels.ConnectionPendingException;
import java.time.Duration;
import java.util.Set;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** Connects that fail, a server's backlog, and what the loops do meanwhile. */
class ConnectingTest extends ChannelFixture {
  @BeforeEach
  void makeLoops() {
    loops = new Loops(Route.SHARED_MEMORY);
  }

  @Test
  void aPortWithNoListenerRefuses() throws IOException {
    try (Socket holder = new Socket()) {
      holder.bind(Pair.ANY_PORT);
      ChannelFuture connect =
          loops.client().handler(atClient).connect(holder.getLocalSocketAddress());
      assertThat(failureOf(connect))
          .isExactlyInstanceOf(ConnectException.class)
          .hasMessageContaining("nothing listens");
      done(connect.channel().closeFuture());
      assertThat(atClient.active).isNotDone();
      assertThat(atClient.failures).isEmpty();
    }
  }

  @Test
  void anHttpProbeIsClosedAndNeverBecomesAChannel() throws IOException {
    bind(loops.server().childHandler(atChild));
    try (Socket probe = new Socket()) {
      // Well short of the connect timeout, after which any stranger is closed.
      probe.setSoTimeout(5_000);
      probe.connect(server.localAddress());
      probe.getOutputStream().write("GET / HTTP/1.0\r\n\r\n".getBytes(US_ASCII));
      try {
        assertThat(probe.getInputStream().read()).isEqualTo(-1);
      } catch (SocketException e) {
        assertThat(e).hasMessage("Connection reset");
      }
    }
    assertThat(atChild.active).isNotDone();
    done(loops.client().handler(atClient).connect(server.localAddress()));
  }

  @Test
  void aSilentServerTimesOut() throws IOException {
    try (ServerSocket silent = silentServer()) {
      ChannelFuture connect =
          loops
              .client()
              .option(ChannelOption.CONNECT_TIMEOUT_MILLIS, 150)
              .handler(atClient)
              .connect(silent.getLocalSocketAddress());
      assertThat(failureOf(connect))
          .isInstanceOf(ConnectTimeoutException.class)
          .hasMessageContaining("150 ms");
      done(connect.channel().closeFuture());
    }
  }

  @Test
  void aPendingConnectIsCancelledOrClosed() throws IOException {
    try (ServerSocket silent = silentServer()) {
      Bootstrap patient = loops.client().option(ChannelOption.CONNECT_TIMEOUT_MILLIS, 0);
      Channel first = done(patient.handler(atClient).register());
      ChannelFuture cancelled = first.connect(silent.getLocalSocketAddress());
      assertThat(failureOf(first.connect(silent.getLocalSocketAddress())))
          .isInstanceOf(ConnectionPendingException.class);
      assertThat(cancelled.cancel(false)).isTrue();
      done(first.closeFuture());

      Channel second = done(patient.handler(new Recorder()).register());
      ChannelFuture closed = second.connect(silent.getLocalSocketAddress());
      second.close();
      assertThat(failureOf(closed)).isInstanceOf(ClosedChannelException.class);
    }
  }

  @Test
  void aReadBeforeTheConnectStaysPending() {
    bind(loops.server().childHandler(atChild));
    Channel channel =
        done(loops.client().option(ChannelOption.AUTO_READ, false).handler(atClient).register());
    done(channel.read().connect(server.localAddress()));
    await(atChild.active).writeAndFlush(directPattern(4));
    atClient.expectPattern(4);
  }

  @Test
  void aTakenPortIsABindExceptionAndAClosedOneIsFreeAgain() {
    bind(loops.server().childHandler(atChild));
    var address = server.localAddress();
    assertThat(failureOf(loops.server().childHandler(atChild).bind(address)))
        .isInstanceOf(BindException.class)
        .hasMessageContaining("in use");
    done(server.close());
    done(loops.server().childHandler(atChild).bind(address));
  }

  @Test
  void aServerThatDoesNotReadConnectsItsBacklogAndRefusesTheRest() {
    bind(
        loops
            .server()
            .option(ChannelOption.AUTO_READ, false)
            .option(ChannelOption.SO_BACKLOG, 2)
            .childHandler(atChild));
    Recorder second = new Recorder();
    done(loops.client().handler(atClient).connect(server.localAddress()))
        .writeAndFlush(directPattern(100_000));
    done(loops.client().handler(second).connect(server.localAddress()));
    assertThat(failureOf(loops.client().handler(new Recorder()).connect(server.localAddress())))
        .isInstanceOf(ConnectException.class);
    assertThat(atChild.active).isNotDone();

    server.read();
    atChild.expectPattern(100_000);
    server.close();
    await(second.inactive);
    assertThat(second.failures).singleElement().isInstanceOf(IOException.class);
    assertThat(atClient.inactive).isNotDone();
  }

  @Test
  void aChildsConnectionLivesOnItsOwnLoop() {
    connect(loops, true);
    Loops.shutDown(loops.parent);
    client.writeAndFlush(directPattern(100_000));
    atChild.expectPattern(100_000);
  }

  @Test
  void clientsThatGiveUpWhileBeingAcceptedHarmNobody() {
    bind(
        loops
            .server()
            .childHandler(
                new ChannelInitializer<>() {
                  @Override
                  protected void initChannel(Channel accepted) {
                    accepted.pipeline().addLast(new Recorder());
                  }
                }));
    for (int micros = 0; micros < 6000; micros += 100) {
      Channel channel = done(loops.client().handler(new Recorder()).register());
      channel.connect(server.localAddress());
      channel.eventLoop().schedule(() -> channel.close(), micros, TimeUnit.MICROSECONDS);
      done(channel.closeFuture());
    }
    Channel last = done(loops.client().handler(atClient).connect(server.localAddress()));
    done(last.writeAndFlush(directPattern(10)));
  }

  @Test
  void aServerWithASecretNeverSeesAClientWithout() {
    var withSecret =
        new MultiThreadIoEventLoopGroup(
            1,
            UcxIoHandler.newFactory(
                loops.context, Duration.ZERO, worker -> worker.secret(pattern(16))));
    try {
      bind(
          new ServerBootstrap()
              .group(withSecret)
              .channel(UcxServerSocketChannel.class)
              .childHandler(atChild));

      assertThat(failureOf(loops.client().handler(new Recorder()).connect(server.localAddress())))
          .isInstanceOf(ConnectException.class)
          .hasMessageContaining("demands a secret");
      assertThat(atChild.active).isNotDone();

      done(loops.client().clone(withSecret).handler(atClient).connect(server.localAddress()))
          .writeAndFlush(directPattern(10));
      atChild.expectPattern(10);
    } finally {
      Loops.shutDown(withSecret);
    }
  }

  @Test
  void aPeerThatIsNoChannelIsNamed() {
    bind(loops.server().childHandler(atChild));
    try (Worker worker = loops.context.newWorker()) {
      Endpoint peer = await(worker.connect((InetSocketAddress) server.localAddress()));
      await(atChild.active);
      peer.send(7, Bytes.of("hello"));
      await(atChild.inactive);
      assertThat(atChild.failures.getFirst()).hasMessageContaining("no channel of this transport");
    }
  }

  @Test
  void aWrongLoopOrSizeIsRefused() {
    EventLoopGroup nio = new MultiThreadIoEventLoopGroup(1, NioIoHandler.newFactory());
    assertThat(failureOf(nio.register(new UcxSocketChannel())))
        .hasMessageContaining("incompatible event loop");
    Loops.shutDown(nio);
    assertThatThrownBy(() -> new UcxSocketChannel().config().setSendBufferSize(0))
        .hasMessage("SO_SNDBUF must be positive, but is 0");
  }

  @Test
  void idleLoopsSleepAndHaveNoHelperThreads() throws InterruptedException {
    Set<Thread> before = Thread.getAllStackTraces().keySet();
    connect(loops, true);
    client.writeAndFlush(directPattern(10));
    atChild.expectPattern(10);
    assertThat(Thread.getAllStackTraces().keySet())
        .filteredOn(thread -> !before.contains(thread) && !thread.getName().equals("ucx-log"))
        .hasSize(3);

    long loop =
        child
            .eventLoop()
            .submit(() -> Thread.currentThread().threadId())
            .syncUninterruptibly()
            .getNow();
    long start = ManagementFactory.getThreadMXBean().getThreadCpuTime(loop);
    Thread.sleep(1000);
    assertThat(ManagementFactory.getThreadMXBean().getThreadCpuTime(loop) - start)
        .isLessThan(TimeUnit.MILLISECONDS.toNanos(50));
  }

  private static ServerSocket silentServer() throws IOException {
    return new ServerSocket(0, 5, Pair.ANY_PORT.getAddress());
  }
}
