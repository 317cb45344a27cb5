package dev.ucxjava.internal.connection;

import dev.ucxjava.internal.lane.Lane;
import java.time.Duration;
import java.util.concurrent.TimeUnit;

/** Tells, tick by tick, whether a peer has fallen silent and whether it needs a sign of life. */
public final class Liveness {
  private static final int HEARTBEATS_PER_TIMEOUT = 4;

  /** How often the peer wants to hear from us. */
  private long heartbeatNanos = Clock.NEVER;

  private long lastSigns;
  private long lastSent;
  private long silentNanos;
  private long quietNanos;

  /** Starts the heartbeats, for a peer that gives up after so long a silence. */
  public void watch(long peerTimeoutMillis) {
    heartbeatNanos = TimeUnit.MILLISECONDS.toNanos(peerTimeoutMillis) / HEARTBEATS_PER_TIMEOUT;
  }

  static long heartbeatNanosFor(Duration peerTimeout) {
    return peerTimeout.toNanos() / HEARTBEATS_PER_TIMEOUT;
  }

  long heartbeatNanos() {
    return heartbeatNanos;
  }

  boolean isWatched() {
    return heartbeatNanos != Clock.NEVER;
  }

  /** How long the peer has been silent, given its lane's {@link Lane#signsOfLife()}. */
  long silence(long elapsed, long signs) {
    silentNanos = signs == lastSigns ? silentNanos + elapsed : 0;
    lastSigns = signs;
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
