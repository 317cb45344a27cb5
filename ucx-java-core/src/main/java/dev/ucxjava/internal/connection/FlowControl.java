package dev.ucxjava.internal.connection;

import dev.ucxjava.internal.collections.Chain;

/**
 * A connection's credits, in both directions. A message may go while any credit is left, so one
 * that is larger than the whole window passes too, and nothing follows until it is taken. Until
 * terms are agreed there is no window either way.
 */
public final class FlowControl {
  /** What an unfinished send costs this side, apart from any copy of its bytes. */
  public static final long SEND_OVERHEAD = 1024;

  /** Far above any real window, and low enough that sums of credit cannot overflow. */
  private static final long MOST_CREDIT = 1L << 60;

  /** A caller that asks for room first is held to this many sends, all served by spares. */
  private static final int MOST_UNFINISHED = 1024;

  /** Up to this size an untaken message is kept in its own record, and takes no pooled block. */
  private static final long SMALL = 64;

  private static final long SMALL_COST = 512;
  private static final long BLOCK_OVERHEAD = 8192;

  /** The sends that wait for credit, oldest first. */
  private final Chain<Operation> backlog = new Chain<>();

  private final long queueLimit;
  private long credit = Long.MAX_VALUE;
  private long peerMaxMessageSize = Long.MAX_VALUE;
  private int unfinishedSends;

  /** The memory that unfinished sends tie up on this side. */
  private long queuedBytes;

  /** Whether sends wait for the lane to be set up. */
  private boolean paused;

  /** Whether the owner was told that there is no room, and waits to hear otherwise. */
  private boolean roomWanted;

  private long window = Long.MAX_VALUE;
  private int heldMessages;
  private long heldCost;

  /** The cost of messages that were taken here, and not yet returned to the peer. */
  private long owed;

  FlowControl(long queueLimit) {
    this.queueLimit = queueLimit;
  }

  public void agree(long ownWindow, long peerWindow, long peerMaxMessageSize) {
    this.window = ownWindow;
    this.credit = Math.min(peerWindow, MOST_CREDIT);
    this.peerMaxMessageSize = peerMaxMessageSize;
  }

  public long peerMaxMessageSize() {
    return peerMaxMessageSize;
  }

  public Chain<Operation> backlog() {
    return backlog;
  }

  public void pause(boolean paused) {
    this.paused = paused;
  }

  /** Whether a new send may go to the lane now, rather than into the backlog. */
  public boolean mayPost() {
    return credit > 0 && backlog.isEmpty() && !paused;
  }

  public boolean hasCredit() {
    return credit > 0;
  }

  /** Adds credit from the peer, or returns false if no honest peer grants that. */
  public boolean grant(long more) {
    if (more < 0 || more > MOST_CREDIT || credit > MOST_CREDIT) {
      return false;
    }
    credit += more;
    return true;
  }

  public boolean isQueueFull() {
    return queuedBytes >= queueLimit;
  }

  public int unfinishedSends() {
    return unfinishedSends;
  }

  public long queuedBytes() {
    return queuedBytes;
  }

  /** Counts a send that did not end within its call, until {@link Connection#sendEnded}. */
  public void queue(long bytes) {
    unfinishedSends++;
    queuedBytes += bytes;
  }

  /** How many of the peer's messages are held here. */
  public int heldMessages() {
    return heldMessages;
  }

  public void hold(long headerAndBodySize) {
    heldMessages++;
    heldCost += cost(headerAndBodySize);
  }

  /** Whether what is held or not yet returned leaves the peer no credit. */
  public boolean isPeerBlocked() {
    return heldCost + owed >= window;
  }

  void spend(long headerAndBodySize) {
    credit -= cost(headerAndBodySize);
  }

  void dequeue(long bytes) {
    unfinishedSends--;
    queuedBytes -= bytes;
  }

  /** Whether a send would go out now. If not, {@link #regainsRoom()} will tell when. */
  boolean askForRoom() {
    boolean room = hasRoomFor(MOST_UNFINISHED);
    roomWanted |= !room;
    return room;
  }

  boolean regainsRoom() {
    boolean regained = roomWanted && hasRoomFor(MOST_UNFINISHED / 2);
    roomWanted &= !regained;
    return regained;
  }

  void unhold(long headerAndBodySize) {
    heldMessages--;
    heldCost -= cost(headerAndBodySize);
  }

  void owe(long headerAndBodySize) {
    owed += cost(headerAndBodySize);
  }

  /**
   * The credit to return now, or 0: a quarter of the window at a time, or less if {@code
   * unblocking} and the peer has none left. Untaken messages may fill so much of the window that a
   * quarter never comes together.
   */
  long takeCreditDue(boolean unblocking) {
    if (owed < window / 4 && !(unblocking && isPeerBlocked())) {
      return 0;
    }
    long due = owed;
    owed = 0;
    return due;
  }

  private boolean hasRoomFor(int mostUnfinished) {
    return credit > 0 && unfinishedSends < mostUnfinished && !isQueueFull();
  }

  /** About what an untaken message costs its receiver. Both sides must reckon alike. */
  private static long cost(long headerAndBodySize) {
    return headerAndBodySize <= SMALL ? SMALL_COST : headerAndBodySize + BLOCK_OVERHEAD;
  }
}
