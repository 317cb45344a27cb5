package dev.ucxjava.internal.lane.ucx;

import dev.ucxjava.internal.os.NativeMemory;

/**
 * Shows that a long transfer is moving, which UCX does not tell, while its sender's heartbeats
 * queue behind it. A few words of the target are marked beforehand, and the message overwrites
 * them.
 */
final class ProgressMarks {
  /** A message up to this size has none, and is a sign of life by ending. */
  static final long LEAST_SPACING = 1 << 20;

  /** Each may fault a page in, under the worker's lock. */
  private static final int MOST = 64;

  private static final long MARK = 0xd1b54a32d192ed03L;

  private long next;
  private long last = -1;
  private long spacing;

  /** Marks host memory that UCX is about to fill. */
  void plant(long address, long size) {
    spacing = Math.max(LEAST_SPACING, size / MOST);
    next = address + spacing;
    last = address + size - Long.BYTES;
    for (long word = next; word <= last; word += spacing) {
      NativeMemory.putLong(word, MARK);
    }
  }

  /** Forgets the memory, which UCX no longer has. */
  void clear() {
    last = -1;
  }

  /** Whether the transfer has passed one since the last look. */
  boolean anyPassed() {
    long before = next;
    while (next <= last && NativeMemory.getLong(next) != MARK) {
      next += spacing;
    }
    return next != before;
  }
}
