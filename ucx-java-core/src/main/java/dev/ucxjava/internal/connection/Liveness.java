package dev.ucxjava.internal.connection;

import java.util.concurrent.TimeUnit;

/** Tells, tick by tick, whether a peer has fallen silent and whether it needs a sign of life. */
public final class Liveness {
  /** An unseen transfer may keep heartbeats waiting for as long as it would take at 1 MB/s. */
  public static final long NANOS_PER_BYTE = 1000;

  private static final int HEARTBEATS_PER_TIMEOUT = 4;

  /** How often the peer wants to hear from us. */
  private long heartbeatNanos = Clock.NEVER;

  private long unseenBytes;
  private long otherSigns;
  private long lastArrived;
  private long lastSent;
  private long silentNanos;
  private long excusedNanos;
  private long quietNanos;

  /** Starts the heartbeats, for a peer that gives up after so long a silence. */
  public void watch(long peerTimeoutMillis) {
    heartbeatNanos = TimeUnit.MILLISECONDS.toNanos(peerTimeoutMillis) / HEARTBEATS_PER_TIMEOUT;
  }

  /** Notes a sign of life other than the arrival of a message. */
  public void heard() {
    otherSigns++;
  }

  /** Adds, or takes away, bytes that are coming from the peer and whose advance cannot be seen. */
  public void addUnseen(long bytes) {
    unseenBytes += bytes;
  }

  boolean isWatched() {
    return heartbeatNanos != Clock.NEVER;
  }

  /**
   * How long the peer has been silent.
   *
   * @param streaming whether the network was busy with parts of messages; it does not say whose
   */
  long silence(long elapsed, long messagesArrived, boolean streaming) {
    long arrived = messagesArrived + otherSigns;
    if (arrived != lastArrived) {
      lastArrived = arrived;
      silentNanos = 0;
      excusedNanos = 0;
    } else if (streaming && excusedNanos / NANOS_PER_BYTE < unseenBytes) {
      excusedNanos += elapsed;
    } else {
      silentNanos += elapsed;
    }
    return silentNanos;
  }

  boolean heartbeatDue(long elapsed, long messagesSent) {
    quietNanos = messagesSent == lastSent ? quietNanos + elapsed : 0;
    lastSent = messagesSent;
    if (quietNanos < heartbeatNanos) {
      return false;
    }
    quietNanos = 0;
    return true;
  }
}
