package dev.ucxjava.netty;

import dev.ucxjava.Buffer;
import dev.ucxjava.Context;
import dev.ucxjava.Link;
import io.netty.buffer.ByteBuf;
import io.netty.channel.socket.SocketChannelConfig;
import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.util.ArrayDeque;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import org.jspecify.annotations.Nullable;

/**
 * The chunks on their way from a channel to its link. A chunk is <em>settled</em>, and its writes
 * may succeed, once the link has it and needs none of the user's memory for it; they settle in
 * order.
 *
 * <p>A link goes on taking sends for a peer that has stopped reading, and keeps them unfinished. So
 * it is given no more of those than the send buffer holds.
 */
final class Outflow {
  /** A token's low bits are its chunk's size, so that a send's end needs no search. */
  private static final int SIZE_BITS =
      Integer.SIZE - Integer.numberOfLeadingZeros(Chunks.MOST_BYTES);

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
  private long sends;

  /** The size of the unfinished sends, each with its overhead. */
  private long underWay;

  private volatile @Nullable SocketChannelConfig config;
  private volatile long settledBytes;
  private volatile @Nullable IOException failure;

  Outflow(Context context, Link link) {
    this.context = context;
    this.link = link;
  }

  // For the channel's thread.

  void start(SocketChannelConfig channelConfig) {
    config = channelConfig;
  }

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

  /** Sends for as long as there is room, and returns whether there is news for the channel. */
  boolean post() {
    boolean posted = false;
    for (Chunk chunk = queued.peek(); chunk != null && failure == null; chunk = queued.peek()) {
      if (!link.isOpen()) {
        fail(IoFailures.peerGone());
        return true;
      }
      if (isFull() || !send(chunk)) {
        break;
      }
      queued.remove().bytes.release();
      underWay += chunk.size + Chunks.OVERHEAD;
      unsettled.add(chunk);
      settle();
      posted = true;
    }
    return posted;
  }

  /** Notes that a send has succeeded, and returns whether chunks have settled by that. */
  boolean ended(long token) {
    underWay -= (token & ((1 << SIZE_BITS) - 1)) + Chunks.OVERHEAD;
    if (unsettled.isEmpty()) {
      return false;
    }
    for (Chunk chunk : unsettled) {
      chunk.pinsUsersMemory &= chunk.token != token;
    }
    return settle();
  }

  boolean isDelivered() {
    return queued.isEmpty() && underWay == 0;
  }

  void fail(IOException cause) {
    if (failure == null) {
      failure = cause;
    }
    dropQueued();
  }

  private boolean isFull() {
    SocketChannelConfig settings = config;
    return settings != null && underWay > 0 && underWay >= settings.getSendBufferSize();
  }

  private boolean send(Chunk chunk) {
    chunk.token = ((++sends << SIZE_BITS) | chunk.size) & Long.MAX_VALUE;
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
