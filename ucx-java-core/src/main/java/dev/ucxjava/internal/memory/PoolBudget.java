package dev.ucxjava.internal.memory;

/**
 * Decides who may have more of a pool. Receives get three quarters of the limit, so that whoever
 * handles them finds memory for an answer. Guarded by its pool.
 */
final class PoolBudget {
  /** Why a block is in use. */
  enum Use {
    /** It holds a message for a receive that asked for it. */
    RECEIVED,
    /** It holds a message that came unasked. Its sender's window bounds those. */
    KEPT,
    OTHER
  }

  final long limit;

  private final long quarter;
  private long received;
  private long kept;
  private long other;

  PoolBudget(long limit) {
    this.limit = limit;
    this.quarter = limit / 4;
  }

  long inUse() {
    return received + kept + other;
  }

  long largestReceive() {
    return limit - quarter;
  }

  /** Short receives get a further eighth, as the answer that a handler waits for may be one. */
  boolean admitsReceive(long bytes, boolean isShort) {
    // Only a receive frees untaken messages, or the copy of a send whose peer waits as we do.
    if (received <= quarter / 2 && received + bytes <= largestReceive()) {
      return true;
    }
    long share = largestReceive() + (isShort ? quarter / 2 : 0);
    return ofPeers() + bytes <= share && ofPeers() + other + bytes <= limit;
  }

  boolean admitsOther(long bytes) {
    return other + bytes <= quarter || ofPeers() + other + bytes <= limit;
  }

  void add(Use use, long bytes) {
    if (use == Use.RECEIVED) {
      received += bytes;
    } else if (use == Use.KEPT) {
      kept += bytes;
    } else {
      other += bytes;
    }
  }

  /** Messages that nobody takes count only so far, or they could keep wanted ones out for good. */
  private long ofPeers() {
    return received + Math.min(kept, quarter);
  }
}
