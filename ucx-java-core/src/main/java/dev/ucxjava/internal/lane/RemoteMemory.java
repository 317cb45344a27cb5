package dev.ucxjava.internal.lane;

import dev.ucxjava.AtomicOperation;
import dev.ucxjava.UcxException;
import dev.ucxjava.internal.memory.RangeTable;
import org.jspecify.annotations.Nullable;

/** A region of a peer's, as a lane reaches it. The methods return a {@link LaneStatus}. */
public interface RemoteMemory {
  /** Where this process has the region mapped, or 0. */
  default long mappedAt() {
    return 0;
  }

  /** Whether {@link #atomic} works, and gives right results. */
  default boolean hasAtomics() {
    return false;
  }

  /** It throws a {@link UcxException}, as does {@link #get}, if its memory cannot be used. */
  int put(Transfer put, long offset);

  int get(Transfer get, long offset);

  /** Puts one range or more. The local offsets count from the transfer's address. */
  int putRanges(Transfer put, RangeTable ranges);

  int getRanges(Transfer get, RangeTable ranges);

  /** Ends when every earlier put has taken effect at the owner. */
  int flush(Transfer flush);

  /**
   * Does an update or, if {@code operation} is null, a compare-and-swap. The transfer's size is the
   * width. At its address lie two longs: the operand or expected value, and the replacement, which
   * the old value overwrites.
   */
  default int atomic(Transfer atomic, @Nullable AtomicOperation operation, long offset) {
    throw new UnsupportedOperationException("this lane has no atomics");
  }

  /** Must come after its last transfer has ended, and before the network is destroyed. */
  default void release() {}
}
