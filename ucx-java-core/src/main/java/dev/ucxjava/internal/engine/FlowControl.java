package dev.ucxjava.internal.engine;

/**
 * A connection's credits, in both directions. A message may go while any credit is left, so one
 * that is larger than the whole window passes too, and nothing follows until it is taken.
 */
final class FlowControl {
  /** Up to this size UCX keeps an untaken message in a small slot rather than a whole segment. */
  private static final long SMALL = 64;

  private static final long SMALL_COST = 512;
  private static final long SEGMENT_COST = 8192;

  /** The sends that wait for credit, oldest first. */
  final Chain<Send> backlog = new Chain<>();

  /** What we may still send; without a protocol, anything. */
  long credit = Long.MAX_VALUE;

  /** The cost of messages that were taken here, and not yet returned to the peer. */
  long owed;

  /** The cost of the peer's messages that are held here. */
  long held;

  /** The memory that unfinished sends tie up on this side. */
  long queuedBytes;

  /** Whether sends wait for UCX to finish setting the connection up. */
  boolean wiring;

  /** Whether the host was told that there is no room, and waits to hear otherwise. */
  boolean roomWanted;

  /** Whether a new send may go to UCX now, rather than into the backlog. */
  boolean mayPost() {
    return credit > 0 && backlog.isEmpty() && !wiring;
  }

  /** About what an untaken message costs its receiver. Both sides must reckon alike. */
  static long cost(long headerAndBodySize) {
    return headerAndBodySize <= SMALL ? SMALL_COST : headerAndBodySize + SEGMENT_COST;
  }
}
