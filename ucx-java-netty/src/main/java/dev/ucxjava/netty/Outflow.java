package dev.ucxjava.netty;

import dev.ucxjava.Buffer;
import dev.ucxjava.Context;
import dev.ucxjava.Link;
import io.netty.buffer.ByteBuf;
import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.util.ArrayDeque;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import org.jspecify.annotations.Nullable;

/**
 * The chunks on their way from a channel to its link. A chunk is <em>settled</em>, and its writes
 * may succeed, once UCX has it and needs none of the user's memory for it; they settle in order.
 */
final class Outflow {
  private static final class Chunk {
    final ByteBuf bytes;
    final int size;
    final boolean usersMemory;
    long token;
    boolean pinsUsersMemory;

    Chunk(ByteBuf bytes, boolean usersMemory) {
      this.bytes = bytes;
      this.size = bytes.readableBytes();
      this.usersMemory = usersMemory;
    }
  }

  private final Context context;
  private final Link link;
  private final Queue<Chunk> queued = new ConcurrentLinkedQueue<>();
  private final ArrayDeque<Chunk> unsettled = new ArrayDeque<>();
  private long lastToken;
  private int sendsUnderWay;
  private volatile long settledBytes;
  private volatile @Nullable IOException failure;

  Outflow(Context context, Link link) {
    this.context = context;
    this.link = link;
  }

  // For the channel's thread.

  /**
   * Takes over a chunk that is one piece of memory.
   *
   * @param usersMemory whether the user may write to it again once its write has succeeded
   */
  void add(ByteBuf chunk, boolean usersMemory) {
    queued.add(new Chunk(chunk, usersMemory));
    if (failure != null) {
      dropQueued();
    }
  }

  /** The size of all chunks that have ever settled. */
  long settledBytes() {
    return settledBytes;
  }

  /** Why nothing more will settle, if so. */
  @Nullable IOException failure() {
    return failure;
  }

  boolean hasQueued() {
    return !queued.isEmpty();
  }

  // For the home loop.

  /** Sends for as long as the link has room, and returns whether there is news for the channel. */
  boolean post() {
    boolean posted = false;
    for (Chunk chunk = queued.peek(); chunk != null && failure == null; chunk = queued.peek()) {
      if (!link.isOpen()) {
        fail(IoFailures.peerGone());
        return true;
      }
      if (!send(chunk)) {
        break;
      }
      queued.remove().bytes.release();
      sendsUnderWay++;
      unsettled.add(chunk);
      settle();
      posted = true;
    }
    return posted;
  }

  /** Notes that a send has succeeded, and returns whether chunks have settled by that. */
  boolean ended(long token) {
    sendsUnderWay--;
    if (unsettled.isEmpty()) {
      return false;
    }
    for (Chunk chunk : unsettled) {
      chunk.pinsUsersMemory &= chunk.token != token;
    }
    return settle();
  }

  boolean isDelivered() {
    return queued.isEmpty() && sendsUnderWay == 0;
  }

  void fail(IOException cause) {
    if (failure == null) {
      failure = cause;
    }
    dropQueued();
  }

  private boolean send(Chunk chunk) {
    chunk.token = ++lastToken;
    MemorySegment memory = MemorySegment.ofBuffer(chunk.bytes.nioBuffer());
    if (!Chunks.isWorthALoan(memory)) {
      return link.send(Chunks.TAG, memory, 0, chunk.size, chunk.token);
    }
    chunk.pinsUsersMemory = chunk.usersMemory;
    try (Buffer _ = Chunks.lend(context, chunk.bytes, memory)) {
      return link.send(Chunks.TAG, memory, 0, chunk.size, chunk.token);
    }
  }

  private boolean settle() {
    long bytes = 0;
    while (!unsettled.isEmpty() && !unsettled.getFirst().pinsUsersMemory) {
      bytes += unsettled.removeFirst().size;
    }
    if (bytes > 0) {
      long total = settledBytes + bytes;
      settledBytes = total;
    }
    return bytes > 0;
  }

  private void dropQueued() {
    for (Chunk chunk = queued.poll(); chunk != null; chunk = queued.poll()) {
      chunk.bytes.release();
    }
  }
}
