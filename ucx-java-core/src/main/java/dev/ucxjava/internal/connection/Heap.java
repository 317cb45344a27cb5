package dev.ucxjava.internal.connection;

import org.jspecify.annotations.Nullable;

/** Tells whether a shortage of heap has passed. */
final class Heap {
  private static final int ROOM = 1 << 20;

  @SuppressWarnings("UnusedVariable") // it keeps the compiler from dropping the allocation
  private static volatile byte @Nullable [] trial;

  private Heap() {}

  /** Throws an {@link OutOfMemoryError} now, rather than in the middle of what follows. */
  static void requireRoom() {
    trial = new byte[ROOM];
    trial = null;
  }
}
