package dev.ucxjava.netty;

import dev.ucxjava.Buffer;
import dev.ucxjava.Context;
import dev.ucxjava.Tags;
import io.netty.buffer.ByteBuf;
import java.lang.foreign.MemorySegment;

/**
 * A channel's bytes travel as tag messages, the chunks, all under one tag and so in order. An empty
 * one opens the stream, and the next empty one ends it.
 */
final class Chunks {
  static final long TAG = Tags.of("dev.ucxjava.netty/1");

  /** Small enough to stay in the cache between the sender's copy and the receiver's. */
  static final int MOST_BYTES = 256 << 10;

  /** What a chunk costs beside its bytes, so that tiny ones fill a buffer too. */
  static final int OVERHEAD = 256;

  /** Below this size, core's copy costs less than a loan. */
  private static final int LOAN_FROM = 4 << 10;

  private Chunks() {}

  static boolean isWorthALoan(MemorySegment memory) {
    return memory.byteSize() >= LOAN_FROM && memory.isNative();
  }

  /** Keeps the chunk from being freed until the loan is closed and UCX has let go of the memory. */
  static Buffer lend(Context context, ByteBuf chunk, MemorySegment memory) {
    Buffer loan = context.borrow(memory, chunk::release);
    chunk.retain();
    return loan;
  }
}
