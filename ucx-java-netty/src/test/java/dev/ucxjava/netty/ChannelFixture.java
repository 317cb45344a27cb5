package dev.ucxjava.netty;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static org.assertj.core.api.Assertions.assertThat;

import dev.ucxjava.testing.Bytes;
import dev.ucxjava.testing.Pair;
import dev.ucxjava.testing.Route;
import dev.ucxjava.testing.Waits;
import io.netty.bootstrap.ServerBootstrap;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufAllocator;
import io.netty.channel.Channel;
import io.netty.channel.ChannelFuture;
import io.netty.channel.ChannelOption;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.extension.ExtendWith;

/** Loops, and on request a connected pair of channels with a recorder each. */
@ExtendWith(LeakCheck.class)
abstract class ChannelFixture {
  final Recorder atClient = new Recorder();
  final Recorder atChild = new Recorder();
  Loops loops;
  Channel server;
  UcxSocketChannel client;
  UcxSocketChannel child;

  @AfterEach
  void closeLoops() {
    if (loops != null) {
      loops.close();
    }
  }

  void connect(Route route, boolean childReads) {
    connect(new Loops(route), childReads);
  }

  void connect(Loops on, boolean childReads) {
    loops = on;
    bind(loops.server().childOption(ChannelOption.AUTO_READ, childReads).childHandler(atChild));
    done(loops.client().handler(atClient).connect(server.localAddress()));
    client = Waits.await(atClient.active);
    child = Waits.await(atChild.active);
  }

  void bind(ServerBootstrap bootstrap) {
    server = done(bootstrap.bind(Pair.ANY_PORT));
  }

  static Channel done(ChannelFuture future) {
    assertThat(failureOf(future)).isNull();
    return future.channel();
  }

  static Throwable failureOf(ChannelFuture future) {
    Waits.until("the operation ends", future::isDone);
    return future.cause();
  }

  static byte[] pattern(int size) {
    return Bytes.pattern(size, 0).toArray(JAVA_BYTE);
  }

  static ByteBuf direct(byte[] bytes, int offset, int length) {
    return ByteBufAllocator.DEFAULT.directBuffer(length).writeBytes(bytes, offset, length);
  }

  static ByteBuf directPattern(int size) {
    return direct(pattern(size), 0, size);
  }
}
