package dev.ucxjava.internal.memory;

import dev.ucxjava.internal.log.Log;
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

  /** Null once it has been opened or taken back. */
  private @Nullable Block first;

  private List<Block> others;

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

  /** Releases the blocks whose handles the collector has found lost, in any pool. */
  static void takeBackLost() {
    for (Reference<?> lost = LOST.poll(); lost != null; lost = LOST.poll()) {
      ((Parcel) lost).takeBack();
    }
  }

  /**
   * Runs the collector if that may relieve a full pool. A handle is a few bytes of heap, so it
   * might not run by itself for hours.
   */
  @SuppressWarnings("ReferenceEquality")
  static void seekLost(BufferPool pool) {
    List<Parcel> unopened =
        MemoryOwners.all()
            .map(owner -> owner instanceof Block b && b.home.pool() == pool ? b.parcel : null)
            .filter(parcel -> parcel != null && parcel.first != null)
            .toList();
    if (unopened.isEmpty()) {
      return;
    }
    System.gc();
    unopened.stream().filter(parcel -> parcel.refersTo(null)).forEach(Parcel::takeBack);
    Log.warn(
        "The pool is full and holds messages that nobody has read, so the library has run the garbage"
            + " collector to find lost ones. A timeout on a derived stage loses them: put it on the"
            + " future that the library returned");
  }

  private synchronized void takeBack() {
    if (first != null) {
      first.release();
      others.forEach(Block::release);
      forget();
    }
  }

  private void forget() {
    first = null;
    others = List.of();
  }
}
