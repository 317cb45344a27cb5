package dev.ucxjava.netty;

import static dev.ucxjava.testing.Waits.await;
import static dev.ucxjava.testing.Waits.until;
import static org.assertj.core.api.Assertions.assertThat;

import dev.ucxjava.PeerFailedException;
import dev.ucxjava.testing.ChildProcess;
import dev.ucxjava.testing.Pair;
import dev.ucxjava.testing.Route;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import io.netty.channel.ChannelFuture;
import io.netty.channel.ChannelOption;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.time.Duration;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;

/** How a connection ends: in order, by a deadline, or with its peer. */
class ClosingTest extends ChannelFixture {
  private static final int SIZE = 3 << 20;

  /** A server that accepts one client and never reads. */
  static final class DeafServer extends ChannelFixture {
    public static void main(String[] arguments) throws IOException {
      DeafServer deaf = new DeafServer();
      deaf.loops = new Loops(Route.valueOf(arguments[0]));
      deaf.bind(
          deaf.loops
              .server()
              .childOption(ChannelOption.AUTO_READ, false)
              .childHandler(deaf.atChild));
      System.out.println("port " + ((InetSocketAddress) deaf.server.localAddress()).getPort());
      await(deaf.atChild.active).writeAndFlush(directPattern(100));
      System.in.read();
      deaf.loops.close();
    }
  }

  @ParameterizedTest
  @EnumSource
  void aCloseDeliversToAReaderThatIsLaterThanTheCloseTimeout(Route route) throws Exception {
    connect(
        new Loops(
            route.builder().option("RNDV_THRESH", "16k").build(),
            context ->
                UcxIoHandler.newFactory(
                    context,
                    Duration.ZERO,
                    worker -> worker.closeTimeout(Duration.ofMillis(1500)))),
        false);
    done(client.writeAndFlush(Unpooled.wrappedBuffer(pattern(SIZE))));
    done(client.close());
    Thread.sleep(1700);
    child.config().setAutoRead(true);
    await(atChild.inactive);
    atChild.expectPattern(SIZE);
    assertThat(atChild.failures).isEmpty();
  }

  @ParameterizedTest
  @EnumSource
  void aLoopsShutdownDeliversWhatWasWritten(Route route) {
    connect(route, true);
    done(client.writeAndFlush(Unpooled.wrappedBuffer(pattern(SIZE))));
    Loops.shutDown(loops.clients);
    await(atChild.inactive);
    atChild.expectPattern(SIZE);
    assertThat(atChild.failures).isEmpty();
  }

  @ParameterizedTest
  @EnumSource
  void aWriteToAPeerThatHasClosedFailsAndLosesNoInput(Route route) {
    connect(route, false);
    done(client.writeAndFlush(directPattern(1000)));
    done(client.close());
    until("a write fails", () -> failureOf(child.writeAndFlush(directPattern(1))) != null);
    await(atChild.inactive);
    atChild.expectPattern(1000);
  }

  @Test
  void aCloseThatOutlastsItsLingerTimeIsAResetAndFreesItsBuffers() {
    connect(new Loops(Route.SHARED_MEMORY.builder().option("RNDV_THRESH", "16k").build()), false);
    client.config().setSoLinger(1);
    ByteBuf bytes = directPattern(SIZE);
    client.writeAndFlush(bytes);
    client.close();
    await(atChild.inactive);
    assertThat(atChild.failures).singleElement().isInstanceOf(IOException.class);
    until("the buffer is released", () -> bytes.refCnt() == 0);
  }

  @ParameterizedTest
  @EnumSource
  void twoSidesThatCloseWithoutReadingDoNotWaitForEachOther(Route route) {
    connect(new Loops(route.builder().option("RNDV_THRESH", "16k").build()), false);
    client.config().setAutoRead(false);
    ByteBuf bytes = directPattern(SIZE);
    client.writeAndFlush(bytes.retainedDuplicate());
    child.writeAndFlush(bytes.retainedDuplicate());
    client.close();
    child.close();
    until("both have let go", () -> bytes.refCnt() == 1);
    bytes.release();
  }

  @ParameterizedTest
  @CsvSource({"SHARED_MEMORY,KILL", "SOCKET,KILL", "TCP,KILL", "SHARED_MEMORY,STOP", "SOCKET,STOP"})
  void aDeadOrFrozenPeerIsAnExceptionAndAnInactiveChannel(Route route, ChildProcess.Signal signal) {
    loops =
        new Loops(
            route.context(),
            context ->
                UcxIoHandler.newFactory(
                    context, Duration.ZERO, worker -> worker.peerTimeout(Duration.ofSeconds(3))));
    try (ChildProcess peer = ChildProcess.java(DeafServer.class, route.name()).start()) {
      int port = Integer.parseInt(peer.awaitLine("port ").substring(5));
      done(loops.client().handler(atClient).connect(Pair.ANY_PORT.getAddress(), port));
      client = await(atClient.active);
      atClient.expectPattern(100);
      client.config().setAutoRead(false);
      ByteBuf bytes = client.alloc().directBuffer().writeZero(32 << 20);
      ChannelFuture write = client.writeAndFlush(bytes);
      peer.signal(signal);

      await(atClient.inactive);
      assertThat(atClient.failures).hasSize(1);
      assertThat(atClient.failures.getFirst())
          .isInstanceOf(IOException.class)
          .hasCauseInstanceOf(PeerFailedException.class);
      assertThat(failureOf(write)).isInstanceOf(IOException.class);
      until("the buffer is released", () -> bytes.refCnt() == 0);
    }
  }

  @Test
  void aContextThatIsClosedUnderItsLoopsClosesTheirChannels() {
    connect(Route.SHARED_MEMORY, true);
    loops.context.close();
    await(atClient.inactive);
    await(atChild.inactive);
    done(server.closeFuture());
    assertThat(failureOf(loops.client().handler(new Recorder()).connect(client.remoteAddress())))
        .hasMessageContaining("the context is closed");
  }
}
