package dev.ucxjava.internal.engine;

/** Tells, tick by tick, whether a peer has fallen silent and whether it needs a sign of life. */
final class Liveness {
  /** An unseen transfer may keep heartbeats waiting for as long as it would take at 1 MB/s. */
  static final long NANOS_PER_BYTE = 1000;

  /** How often the peer wants to hear from us. */
  long heartbeatNanos = Engine.NEVER;

  /** The bytes that are being fetched from the peer into memory without {@link Milestones}. */
  long bytesUnderWay;

  private long otherSigns;
  private long lastArrived;
  private long lastSent;
  private long silentNanos;
  private long excusedNanos;
  private long quietNanos;

  /** Notes a sign of life other than the arrival of a message. */
  void heard() {
    otherSigns++;
  }

  /**
   * How long the peer has been silent.
   *
   * @param streaming whether UCX was busy with parts of messages; it does not say whose
   */
  long silence(long elapsed, long messagesArrived, boolean streaming) {
    long arrived = messagesArrived + otherSigns;
    if (arrived != lastArrived) {
      lastArrived = arrived;
      silentNanos = 0;
      excusedNanos = 0;
    } else if (streaming && excusedNanos / NANOS_PER_BYTE < bytesUnderWay) {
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
