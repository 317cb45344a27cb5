package dev.ucxjava.netty;

import static dev.ucxjava.testing.Waits.await;
import static dev.ucxjava.testing.Waits.until;
import static org.assertj.core.api.Assertions.assertThat;

import dev.ucxjava.Context;
import dev.ucxjava.Transport;
import dev.ucxjava.testing.Route;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.CompositeByteBuf;
import io.netty.buffer.Unpooled;
import io.netty.channel.ChannelFuture;
import io.netty.channel.ChannelOption;
import java.io.IOException;
import java.time.Duration;
import java.util.Random;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Gathering, zero copy, order and back-pressure. */
class WritingTest extends ChannelFixture {
  private static final int MIB = 1 << 20;

  @ParameterizedTest
  @EnumSource
  void writesOfEveryKindAndSizeArriveInOrder(Route route) {
    connect(new Loops(withRendezvous(route)), true);
    byte[] all = pattern(24 * MIB);
    Random random = new Random(1);
    for (int offset = 0; offset < all.length; ) {
      int size = Math.min(random.nextInt(1 << random.nextInt(21)), all.length - offset);
      client.write(anyBuffer(all, offset, size, random, true));
      if (random.nextInt(3) == 0) {
        client.flush();
      }
      offset += size;
    }
    client.flush();
    atChild.expectPattern(all.length);
    assertThat(client.transports())
        .extracting(Transport::name)
        .containsOnly(
            switch (route) {
              case SHARED_MEMORY -> "sysv";
              case TCP -> "tcp";
              case SOCKET -> "socket";
            });
  }

  @Test
  void smallWritesGoAsOneMessage() {
    connect(Route.SHARED_MEMORY, true);
    byte[] all = pattern(10_000);
    for (int offset = 0; offset < all.length; offset += 10) {
      client.write(Unpooled.wrappedBuffer(all, offset, 10));
    }
    client.flush();
    atChild.expectPattern(all.length);
    assertThat(atChild.reads).hasValue(1);
  }

  @ParameterizedTest
  @EnumSource
  void largeDirectMemoryIsNotCopiedAndIsHeldUntilThePeerHasIt(Route route) {
    connect(new Loops(withRendezvous(route)), false);
    ByteBuf body = directPattern(4 * MIB);
    CompositeByteBuf message = client.alloc().compositeBuffer();
    message.addComponent(true, Unpooled.wrappedBuffer(pattern(16)));
    message.addComponent(true, body.retainedSlice(16, 4 * MIB - 16));
    // The peer takes the header and then no more.
    child.config().setReceiveBufferSize(1);
    body.setByte(100, ~body.getByte(100));
    ChannelFuture write = client.writeAndFlush(message);
    until("the header has gone", () -> progressOfFirstWrite() == 16);

    // Had the first chunk been copied by now, the peer would get this byte wrong.
    body.setByte(100, ~body.getByte(100));
    assertThat(write.isDone()).isFalse();
    assertThat(body.refCnt()).isEqualTo(2);
    child.config().setAutoRead(true);
    atChild.expectPattern(4 * MIB);
    done(write);
    until("UCX has let go", () -> body.refCnt() == 1);
    assertThat(loops.bytesCopied()).isZero();
    body.release();
  }

  @ParameterizedTest
  @EnumSource
  void aClosedChannelsBufferIsHeldForAsLongAsUcxNeedsIt(Route route) {
    connect(new Loops(withRendezvous(route)), false);
    child.config().setReceiveBufferSize(1);
    ByteBuf body = directPattern(MIB);
    ChannelFuture write = client.writeAndFlush(body);
    done(client.close());
    assertThat(failureOf(write)).isInstanceOf(IOException.class);
    assertThat(body.refCnt()).isPositive();
    child.config().setAutoRead(true);
    atChild.expectPattern(MIB);
    await(atChild.inactive);
    until("UCX has let go", () -> body.refCnt() == 0);
  }

  @ParameterizedTest
  @EnumSource
  void aReaderThatStopsMakesTheWriterUnwritable(Route route) {
    connect(smallWindows(route), false);
    child.config().setOption(ChannelOption.SO_RCVBUF, 64 << 10);
    client.config().setOption(ChannelOption.SO_SNDBUF, 256 << 10);
    byte[] all = pattern(8 * MIB);
    int size = 1024;
    int written = 0;
    // A write that is not done within this time is either held back or slow; both are fine here.
    while (written < all.length
        && client.writeAndFlush(direct(all, written, size)).awaitUninterruptibly(300)) {
      written += size;
    }
    assertThat(written).isLessThan(MIB);
    ChannelFuture rest =
        client.writeAndFlush(direct(all, written + size, all.length - written - size));
    assertThat(rest.awaitUninterruptibly(200)).isFalse();
    assertThat(client.isWritable()).isFalse();
    assertThat(atChild.size()).isZero();

    child.config().setAutoRead(true);
    atChild.expectPattern(all.length);
    done(rest);
    until("the writer may go on", client::isWritable);
  }

  /** The link takes sends again after a tenth of a second, so the wait here is several of those. */
  @ParameterizedTest
  @ValueSource(ints = {200, 20_000, 100_000})
  void aWriterThatHeedsWritabilityStopsWithinTheBuffers(int size) throws InterruptedException {
    connect(smallWindows(Route.SHARED_MEMORY), false);
    child.config().setOption(ChannelOption.SO_RCVBUF, 64 << 10);
    client.config().setOption(ChannelOption.SO_SNDBUF, 256 << 10);
    byte[] all = pattern(8 * MIB);
    int written = 0;
    for (int idle = 0; idle < 40 && written + size <= all.length; idle++) {
      if (client.isWritable()) {
        client.writeAndFlush(direct(all, written, size));
        written += size;
        idle = 0;
      } else {
        Thread.sleep(10);
      }
    }
    // Each of the three buffers and the water mark may be passed by a chunk.
    assertThat(written).isLessThan(3 * MIB / 2);
    child.config().setAutoRead(true);
    atChild.expectPattern(written);
  }

  @Test
  void anUnsupportedMessageFailsItsWriteAlone() {
    connect(Route.SHARED_MEMORY, true);
    assertThat(failureOf(client.writeAndFlush("text"))).hasMessageContaining("java.lang.String");
    client.writeAndFlush(directPattern(5));
    atChild.expectPattern(5);
  }

  @Test
  void aChannelMovesToAnotherLoopUnderTraffic() {
    connect(Route.SHARED_MEMORY, true);
    byte[] all = pattern(8 * MIB);
    for (int offset = 0; offset < all.length; offset += MIB) {
      client.writeAndFlush(direct(all, offset, MIB));
      done(child.deregister());
      done((offset / MIB % 2 == 0 ? loops.children : loops.parent).register(child));
    }
    atChild.expectPattern(all.length);
    done(child.writeAndFlush(direct(all, 0, all.length)));
    atClient.expectPattern(all.length);
  }

  private long progressOfFirstWrite() {
    return client
        .eventLoop()
        .submit(() -> client.unsafe().outboundBuffer().currentProgress())
        .syncUninterruptibly()
        .getNow();
  }

  /** Large chunks then complete after the small ones behind them, and only once they are taken. */
  private static Context withRendezvous(Route route) {
    return route.builder().option("RNDV_THRESH", "16k").build();
  }

  private static Loops smallWindows(Route route) {
    return new Loops(
        route.context(),
        context ->
            UcxIoHandler.newFactory(
                context, Duration.ZERO, worker -> worker.receiveWindow(256 << 10)));
  }

  private ByteBuf anyBuffer(byte[] all, int offset, int size, Random random, boolean nest) {
    return switch (random.nextInt(nest ? 5 : 4)) {
      case 0 -> Unpooled.wrappedBuffer(all, offset, size);
      case 1 -> direct(all, offset, size).asReadOnly();
      case 2 -> direct(all, offset / 8 * 8, size + offset % 8).skipBytes(offset % 8);
      case 3 -> direct(all, offset, size);
      default -> {
        int head = random.nextInt(size + 1);
        yield client
            .alloc()
            .compositeBuffer()
            .addComponent(true, anyBuffer(all, offset, head, random, random.nextBoolean()))
            .addComponent(true, anyBuffer(all, offset + head, size - head, random, false));
      }
    };
  }
}
