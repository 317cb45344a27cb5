package dev.ucxjava.internal.memory;

import dev.ucxjava.internal.log.Log;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.atomic.AtomicLong;

/**
 * Runs the collector for a pool that may be full of lost {@link Parcel}s. A handle is a few bytes
 * of heap, so the collector might not run by itself for hours.
 */
final class LostAndFound {
  private static final int LONGEST_PAUSE_ROUNDS = 256;

  /** Less than this part of the limit is not worth a collection. */
  private static final int LEAST_SHARE = 16;

  /** How many of the pool's parcels have been taken back. */
  final AtomicLong found = new AtomicLong();

  // Guarded by the pool.
  private boolean refused;

  // Hints, whose races do no harm.
  private boolean due;
  private int pause = 1;
  private int roundsToWait;

  /** Passes on whether the pool has room for somebody. */
  boolean note(boolean admitted) {
    refused |= !admitted;
    return admitted;
  }

  /** Returns whether {@link #search} has work. */
  boolean endRound() {
    roundsToWait = Math.max(0, roundsToWait - 1);
    due = refused && roundsToWait == 0;
    refused = false;
    return due;
  }

  /** Called without the pool's lock. */
  void search(BufferPool pool) {
    if (!due) {
      return;
    }
    due = false;
    List<Parcel> old =
        MemoryOwners.all()
            .map(owner -> owner instanceof Block block ? block.parcel : null)
            .filter(Objects::nonNull)
            .filter(parcel -> parcel.isSeenAgain(pool))
            .toList();
    if (old.stream().mapToLong(Parcel::bytes).sum() < pool.limit() / LEAST_SHARE) {
      return;
    }
    long foundBefore = found.get();
    System.gc();
    old.stream().filter(parcel -> parcel.refersTo(null)).forEach(Parcel::takeBack);
    long lost = found.get() - foundBefore;
    // A slow reader looks the same, and must not pay for a collection again and again.
    pause = lost > 0 ? 1 : Math.min(4 * pause, LONGEST_PAUSE_ROUNDS);
    roundsToWait = pause;
    Log.warn(
        "The pool is full, and holds messages that nobody has read for seconds. The library has"
            + " called System.gc(), which found "
            + lost
            + " of them lost. A timeout on a derived stage loses one: put it on the future that the"
            + " library returned");
  }
}
