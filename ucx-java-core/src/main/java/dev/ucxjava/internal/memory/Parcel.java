package dev.ucxjava.internal.memory;

import java.lang.ref.PhantomReference;
import java.lang.ref.Reference;
import java.lang.ref.ReferenceQueue;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Received blocks whose handle the user has yet to open. A future that nobody reads, as after a
 * timeout on one of its stages, leaves its handle to the collector. No segment of theirs can have
 * escaped then, so the pool may take them back.
 */
public final class Parcel extends PhantomReference<Object> {
  private static final ReferenceQueue<Object> LOST = new ReferenceQueue<>();

  /** About a millisecond's work. */
  private static final int MOST_AT_ONCE = 16_384;

  /** Null once it has been opened or taken back. */
  private @Nullable Block first;

  private List<Block> others;
  private boolean seen;

  private Parcel(Object handle, Block first, List<Block> others) {
    super(handle, LOST);
    try {
      this.first = first;
      this.others = others;
      first.parcel = this;
    } finally {
      Reference.reachabilityFence(handle);
    }
  }

  /** Watches a handle that owns one reference to the block. */
  public static Parcel of(Object handle, Block block) {
    return new Parcel(handle, block, List.of());
  }

  /** The same for one or more blocks. */
  public static Parcel of(Object handle, List<Block> blocks) {
    return new Parcel(handle, blocks.getFirst(), blocks.subList(1, blocks.size()));
  }

  /** Leaves the blocks to their handle from now on. */
  public void open(Object handle) {
    try {
      forget();
    } finally {
      Reference.reachabilityFence(handle);
    }
  }

  /** Releases some of the blocks, of any pool, whose handles the collector has found lost. */
  public static void takeBackLost() {
    for (int i = 0; i < MOST_AT_ONCE && LOST.poll() instanceof Parcel lost; i++) {
      lost.takeBack();
    }
  }

  /** Whether it is an unopened one of that pool's, and was so when this was last asked. */
  @SuppressWarnings("ReferenceEquality")
  boolean isSeenAgain(BufferPool pool) {
    Block block = first;
    if (block == null || block.home.pool() != pool) {
      return false;
    }
    boolean again = seen;
    seen = true;
    return again;
  }

  long bytes() {
    Block block = first;
    return block == null ? 0 : block.capacity() + others.stream().mapToLong(Block::capacity).sum();
  }

  /** For one whose handle is lost. It does nothing if that had been opened, or a second time. */
  synchronized void takeBack() {
    Block block = first;
    List<Block> rest = others;
    forget();
    if (block != null) {
      block.home.pool().lostAndFound.found.incrementAndGet();
      block.release();
      for (Block other : rest) {
        other.release();
      }
    }
  }

  private void forget() {
    first = null;
    others = List.of();
  }
}
