package dev.ucxjava.netty;

import dev.ucxjava.testing.Bytes;
import dev.ucxjava.testing.Waits;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufUtil;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.SimpleChannelInboundHandler;
import java.io.ByteArrayOutputStream;
import java.lang.foreign.MemorySegment;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicInteger;

/** Keeps all that happens to one channel. */
final class Recorder extends SimpleChannelInboundHandler<ByteBuf> {
  final CompletableFuture<UcxSocketChannel> active = new CompletableFuture<>();
  final CompletableFuture<Void> inactive = new CompletableFuture<>();
  final List<Throwable> failures = new CopyOnWriteArrayList<>();
  final AtomicInteger reads = new AtomicInteger();

  private final ByteArrayOutputStream bytes = new ByteArrayOutputStream();

  int size() {
    return bytes.size();
  }

  /** Waits for that many bytes, and checks that they are the pattern and no more. */
  void expectPattern(int size) {
    Waits.until(size + " bytes have come", () -> size() >= size || inactive.isDone());
    Bytes.check(MemorySegment.ofArray(bytes.toByteArray()), size, 0);
  }

  @Override
  public void channelActive(ChannelHandlerContext context) {
    active.complete((UcxSocketChannel) context.channel());
  }

  @Override
  protected void channelRead0(ChannelHandlerContext context, ByteBuf message) {
    reads.incrementAndGet();
    bytes.writeBytes(ByteBufUtil.getBytes(message));
  }

  @Override
  public void exceptionCaught(ChannelHandlerContext context, Throwable cause) {
    failures.add(cause);
  }

  @Override
  public void channelInactive(ChannelHandlerContext context) {
    inactive.complete(null);
  }
}
