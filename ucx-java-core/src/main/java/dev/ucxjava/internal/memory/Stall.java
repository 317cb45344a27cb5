package dev.ucxjava.internal.memory;

/** Tells a pool that is stuck from one that is only busy. Guarded by it. */
final class Stall {
  private boolean refused;
  private boolean eased;
  private int stuckRounds;

  /** Passes on whether the pool has room for somebody. */
  boolean note(boolean admitted) {
    refused |= !admitted;
    return admitted;
  }

  /** A received message has come back. */
  void eased() {
    eased = true;
  }

  /** Whether this was the first, second, fourth and so on to refuse memory and get none back. */
  boolean endRound() {
    boolean stuck = refused && !eased;
    stuckRounds = eased ? 0 : stuckRounds + (stuck ? 1 : 0);
    refused = false;
    eased = false;
    return stuck && Integer.bitCount(stuckRounds) == 1;
  }
}
