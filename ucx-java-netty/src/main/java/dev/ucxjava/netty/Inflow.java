package dev.ucxjava.netty;

import dev.ucxjava.Buffer;
import dev.ucxjava.Context;
import dev.ucxjava.Link;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufAllocator;
import io.netty.buffer.Unpooled;
import io.netty.channel.socket.SocketChannelConfig;
import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.util.ArrayDeque;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.atomic.AtomicLong;
import org.jspecify.annotations.Nullable;

/**
 * The chunks on their way from a link to its channel. They are fetched ahead of the reads up to the
 * receive buffer's size; the rest stay with the link, where they hold the sender's credit.
 */
final class Inflow {
  /** How the link's input ended: in order if there is no failure. */
  record End(@Nullable IOException failure) {}

  private static final class Fetch {
    final ByteBuf chunk;
    final int size;
    final long token;
    boolean done;

    Fetch(ByteBuf chunk, int size, long token) {
      this.chunk = chunk;
      this.size = size;
      this.token = token;
    }
  }

  private final Context context;
  private final Link link;

  /** In the stream's order, though a small chunk may be done before an earlier large one. */
  private final ArrayDeque<Fetch> fetches = new ArrayDeque<>();

  private final Queue<ByteBuf> arrived = new ConcurrentLinkedQueue<>();
  private final AtomicLong buffered = new AtomicLong();
  private long lastToken;
  private boolean greeted;
  private volatile @Nullable SocketChannelConfig config;
  private volatile boolean holdingBack;
  private volatile boolean discarding;
  private volatile boolean shutDownByPeer;
  private volatile @Nullable End end;

  Inflow(Context context, Link link) {
    this.context = context;
    this.link = link;
  }

  /** Receives have negative tokens. */
  static boolean owns(long token) {
    return token < 0;
  }

  // For the channel's thread.

  void start(SocketChannelConfig channelConfig) {
    config = channelConfig;
  }

  boolean hasChunk() {
    return !arrived.isEmpty();
  }

  @Nullable ByteBuf take() {
    ByteBuf chunk = arrived.poll();
    if (chunk != null) {
      buffered.addAndGet(-chunk.readableBytes() - Chunks.OVERHEAD);
    }
    return chunk;
  }

  /** Whether a chunk waits for room in the buffer. */
  boolean isHoldingBack() {
    return holdingBack;
  }

  /** Whether the peer has ended its output. No chunk arrives after this is seen. */
  boolean isShutDownByPeer() {
    return shutDownByPeer;
  }

  /** The connection's end, if it has come. No chunk arrives after this is seen. */
  @Nullable End end() {
    return end;
  }

  /** Drops what has arrived and all that will. */
  void discard() {
    discarding = true;
    for (ByteBuf chunk = take(); chunk != null; chunk = take()) {
      chunk.release();
    }
  }

  // For the home loop.

  /** Starts to fetch the chunks that fit the receive buffer, or all that there are. */
  void fetch(boolean all) {
    SocketChannelConfig settings = config;
    if (settings == null) {
      return;
    }
    for (long size = link.probe(Chunks.TAG); size >= 0; size = link.probe(Chunks.TAG)) {
      if (size > Chunks.MOST_BYTES || (!all && isFull(settings))) {
        return;
      }
      receive(settings.getAllocator(), (int) size);
    }
  }

  /** Notes that a receive has ended, and passes on the chunks that now have none ahead of them. */
  void fetched(long token) {
    for (Fetch fetch : fetches) {
      if (fetch.token == token) {
        fetch.done = true;
        break;
      }
    }
    while (!fetches.isEmpty() && fetches.getFirst().done) {
      Fetch fetch = fetches.removeFirst();
      if (end != null) {
        fetch.chunk.release();
      } else if (fetch.size == 0) {
        shutDownByPeer = greeted;
        greeted = true;
      } else {
        arrived.add(fetch.chunk.writerIndex(fetch.size));
      }
    }
    if (discarding) {
      discard();
    }
  }

  /** Whether the link holds nothing more. */
  boolean isExhausted() {
    return fetches.isEmpty() && link.probe(Chunks.TAG) < 0;
  }

  /** Passes nothing more on. The fetches under way keep their buffers until they have ended. */
  void finish(@Nullable IOException failure) {
    if (end == null) {
      end = new End(failure);
    }
  }

  boolean isFetching() {
    return !fetches.isEmpty();
  }

  /** For when the poller has closed, and so will report no more. */
  void abandonFetches() {
    fetches.forEach(fetch -> fetch.chunk.release());
    fetches.clear();
  }

  private boolean isFull(SocketChannelConfig settings) {
    // The reader makes room and then looks at the flag, so one of us sees the other.
    if (buffered.get() >= settings.getReceiveBufferSize()) {
      holdingBack = true;
      if (buffered.get() >= settings.getReceiveBufferSize()) {
        return true;
      }
    }
    if (holdingBack) {
      holdingBack = false;
    }
    return false;
  }

  private void receive(ByteBufAllocator allocator, int size) {
    long token = --lastToken;
    if (size == 0) {
      link.receive(Chunks.TAG, MemorySegment.NULL, 0, 0, token);
      fetches.add(new Fetch(Unpooled.EMPTY_BUFFER, 0, token));
      return;
    }
    ByteBuf chunk = allocator.directBuffer(size);
    MemorySegment memory = MemorySegment.ofBuffer(chunk.nioBuffer(0, size));
    try (Buffer _ = Chunks.isWorthALoan(memory) ? Chunks.lend(context, chunk, memory) : null) {
      link.receive(Chunks.TAG, memory, 0, size, token);
    } catch (RuntimeException e) {
      chunk.release();
      throw e;
    }
    fetches.add(new Fetch(chunk, size, token));
    buffered.addAndGet(size + Chunks.OVERHEAD);
  }
}
