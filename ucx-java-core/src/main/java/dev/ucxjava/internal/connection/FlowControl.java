package dev.ucxjava.internal.connection;

import dev.ucxjava.internal.collections.Chain;

/**
 * What holds a connection's senders back. A message goes whole while the window lasts, and past
 * that as an envelope whose body stays here. Only when the envelopes have run out too do sends wait
 * for one another.
 */
public final class FlowControl {
  /** What an unfinished send costs this side, apart from any copy of its bytes. */
  public static final long SEND_OVERHEAD = 1024;

  /** A caller that asks for room first is held to this many sends, all served by spares. */
  private static final int MOST_UNFINISHED = 1024;

  private static final int TICKS_UNTIL_STUCK = 3;

  private final Credit window = new Credit();
  private final Credit envelopes = new Credit();

  /** The sends that wait for credit, oldest first. */
  private final Chain<Operation> backlog = new Chain<>();

  private final long queueLimit;
  private long peerMaxMessageSize = Long.MAX_VALUE;
  private int unfinishedSends;

  // The memory that unfinished sends tie up on this side.
  private long queuedBytes;
  private long queuedReplyBytes;

  /** Whether sends wait for the lane to be set up. */
  private boolean paused;

  /** Whether the owner was told that there is no room, and waits to hear otherwise. */
  private boolean roomWanted;

  /** For how many ticks the owner has waited for a peer that takes nothing. */
  private int idleTicks;

  private int heldMessages;

  FlowControl(long queueLimit) {
    this.queueLimit = queueLimit;
  }

  /** Pays for messages that bring their bodies. */
  public Credit window() {
    return window;
  }

  /** Pays for messages whose bodies stay with their senders. */
  public Credit envelopes() {
    return envelopes;
  }

  /** Adds credit from the peer, or returns false if no honest peer returns that. */
  public boolean regain(Credit credit, long more) {
    idleTicks = 0;
    return credit.regain(more);
  }

  public void limitMessagesTo(long size) {
    peerMaxMessageSize = size;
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

  public boolean isPaused() {
    return paused;
  }

  public boolean isQueueFull() {
    return queuedBytes >= queueLimit;
  }

  /** Replies are never refused, so new requests have to wait while this holds. */
  public boolean areRepliesPilingUp() {
    return queuedReplyBytes >= queueLimit;
  }

  public int unfinishedSends() {
    return unfinishedSends;
  }

  public long queuedBytes() {
    return queuedBytes;
  }

  /** Counts a send that did not end within its call, until {@link Connection#sendEnded}. */
  public void queue(long bytes, boolean reply) {
    unfinishedSends++;
    queuedBytes += reply ? 0 : bytes;
    queuedReplyBytes += reply ? bytes : 0;
  }

  /** How many of the peer's messages are held here. */
  public int heldMessages() {
    return heldMessages;
  }

  public void addHeldMessages(int count) {
    heldMessages += count;
  }

  /** Returns whether the queue was full and no longer is. */
  boolean dequeue(long bytes, boolean reply) {
    long before = reply ? queuedReplyBytes : queuedBytes;
    unfinishedSends--;
    queuedBytes -= reply ? 0 : bytes;
    queuedReplyBytes -= reply ? bytes : 0;
    idleTicks = isStuck() ? idleTicks : 0;
    return before >= queueLimit && before - bytes < queueLimit;
  }

  /** Whether a send would go out now. If not, {@link #regainsRoom()} will tell when. */
  boolean askForRoom(boolean reply) {
    boolean room = reply ? !areRepliesPilingUp() : hasRoomFor(MOST_UNFINISHED);
    roomWanted |= !room;
    return room;
  }

  boolean regainsRoom() {
    boolean regained = roomWanted && hasRoomFor(MOST_UNFINISHED / 2) && !areRepliesPilingUp();
    roomWanted &= !regained;
    return regained;
  }

  /** {@code laneIsFree} says that only the peer's user holds the sends up. */
  void tick(boolean laneIsFree) {
    if (roomWanted && laneIsFree && !isStuck()) {
      idleTicks++;
    } else if (window.isLeft() && unfinishedSends < MOST_UNFINISHED / 2) {
      idleTicks = 0;
    }
  }

  /** The peer may be waiting for a message that the owner has yet to send. */
  private boolean isStuck() {
    return idleTicks >= TICKS_UNTIL_STUCK;
  }

  private boolean hasRoomFor(int mostUnfinished) {
    return envelopes.isLeft()
        && !isQueueFull()
        && ((window.isLeft() && unfinishedSends < mostUnfinished) || isStuck());
  }
}
