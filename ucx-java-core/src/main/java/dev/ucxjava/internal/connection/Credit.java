package dev.ucxjava.internal.connection;

/**
 * One of a connection's two credits, in both directions. A message may go while any is left, so one
 * of up to 1 MiB passes the smallest grant too. Until terms are agreed there is no limit.
 */
public final class Credit {
  /** About what a message that waits costs its receiver, beside the bytes that it brings. */
  private static final long MESSAGE_COST = 512;

  private static final long ALWAYS_FITS = 1 << 20;

  /** Far above any real grant, and low enough that sums cannot overflow. */
  private static final long MOST = 1L << 60;

  private long left = MOST;
  private long granted = MOST;
  private long peersGrant = MOST;
  private long held;

  /** The cost of messages that were taken here, and not yet returned to the peer. */
  private long owed;

  /** The cost of a message that brings so many bytes. Both sides must reckon alike. */
  public static long costOf(long bytes) {
    return bytes + MESSAGE_COST;
  }

  public void agree(long own, long peers) {
    granted = own;
    left = Math.min(peers, MOST);
    peersGrant = left;
  }

  public boolean isLeft() {
    return left > 0;
  }

  /** Whether a body of that size may be sent whole, if any credit is left. */
  public boolean fitsPeers(long size) {
    return size <= Math.max(peersGrant, ALWAYS_FITS);
  }

  /** As {@link #fitsPeers}, for a body that the peer sends. */
  public boolean fitsOwn(long size) {
    return size <= Math.max(granted, ALWAYS_FITS);
  }

  public void spend(long cost) {
    left -= cost;
  }

  /** Adds credit from the peer, or returns false if no honest peer returns that. */
  boolean regain(long more) {
    if (more < 0 || more > MOST || left > MOST) {
      return false;
    }
    left += more;
    return true;
  }

  /** Counts a message of the peer's that waits here. */
  public void hold(long cost) {
    held += cost;
  }

  /** Counts a message that has stopped waiting. */
  public void release(long cost) {
    held -= cost;
    owed += cost;
  }

  /** Counts a message that never had to wait. */
  public void owe(long cost) {
    owed += cost;
  }

  /** Whether the messages that wait leave room for another. */
  public boolean hasRoom() {
    return held < granted;
  }

  /** Counts a message that the peer has not paid for, by keeping back what it is owed. */
  public void holdUnpaid(long cost) {
    held += cost;
    owed -= cost;
  }

  /** Whether what is held or not yet returned leaves the peer none. */
  public boolean isPeerBlocked() {
    return held + owed >= granted;
  }

  /**
   * The credit to return now, or 0: a quarter of the grant at a time, or less if {@code unblocking}
   * and the peer has none left. Untaken messages may hold so much that a quarter never comes
   * together.
   */
  long takeDue(boolean unblocking) {
    if (owed <= 0 || (owed < granted / 4 && !(unblocking && isPeerBlocked()))) {
      return 0;
    }
    long due = owed;
    owed = 0;
    return due;
  }
}
