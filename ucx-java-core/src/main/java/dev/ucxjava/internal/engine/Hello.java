package dev.ucxjava.internal.engine;

import dev.ucxjava.UcxVersion;
import java.lang.foreign.MemorySegment;

/**
 * What each side first tells the other, after the prefix that carries the protocol's version.
 *
 * @param senderId the number by which the other side is to name itself
 * @param takesBatches whether short tag messages may come in batches
 */
record Hello(
    int senderId,
    long window,
    long maxMessageSize,
    long peerTimeoutMillis,
    UcxVersion ucx,
    boolean takesBatches) {
  static final int WORDS = 6;

  private static final long TAKES_BATCHES = 1;
  private static final int FIRST_WORD = WireFormat.LONGEST_PREFIX / Long.BYTES;

  MemorySegment encode() {
    long version = (long) ucx.major() << 32 | (long) ucx.minor() << 16 | ucx.release();
    long features = takesBatches ? TAKES_BATCHES : 0;
    return MemorySegment.ofArray(
        new long[] {senderId, window, maxMessageSize, peerTimeoutMillis, version, features});
  }

  /**
   * Reads a whole header. Words and features that a later version adds are ignored.
   *
   * @throws IllegalArgumentException naming what is wrong with it
   */
  static Hello decode(long[] words, int size) {
    if (words[1] != WireFormat.VERSION) {
      throw new IllegalArgumentException(
          "it has protocol version " + words[1] + ", this side " + WireFormat.VERSION);
    }
    if (size < (FIRST_WORD + WORDS) * Long.BYTES) {
      throw new IllegalArgumentException("its hello has only " + size + " bytes");
    }
    long senderId = words[FIRST_WORD];
    long window = words[FIRST_WORD + 1];
    long maxMessageSize = words[FIRST_WORD + 2];
    long timeout = words[FIRST_WORD + 3];
    long ucx = words[FIRST_WORD + 4];
    if (senderId < 1
        || senderId > WireFormat.MAX_SENDER
        || window < 1
        || maxMessageSize < 0
        || timeout < 1) {
      throw new IllegalArgumentException("its hello holds a value that is out of range");
    }
    UcxVersion version =
        new UcxVersion(
            (int) (ucx >>> 32) & 0xffff, (int) (ucx >>> 16) & 0xffff, (int) ucx & 0xffff);
    boolean takesBatches = (words[FIRST_WORD + 5] & TAKES_BATCHES) != 0;
    return new Hello((int) senderId, window, maxMessageSize, timeout, version, takesBatches);
  }
}
