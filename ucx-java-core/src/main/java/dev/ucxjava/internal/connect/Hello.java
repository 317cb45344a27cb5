package dev.ucxjava.internal.connect;

import static java.lang.foreign.ValueLayout.JAVA_LONG;

import dev.ucxjava.UcxVersion;
import dev.ucxjava.internal.transfer.WireFormat;
import java.lang.foreign.MemorySegment;

/**
 * What each side first tells the other, after the prefix that carries the protocol's version.
 *
 * @param senderId the number by which the other side is to name itself
 * @param takesBatches whether short tag messages may come in batches
 */
public record Hello(
    int senderId,
    long window,
    long maxMessageSize,
    long peerTimeoutMillis,
    UcxVersion ucx,
    boolean takesBatches) {
  static final int WORDS = 6;

  private static final long TAKES_BATCHES = 1;

  MemorySegment encode() {
    long version = (long) ucx.major() << 32 | (long) ucx.minor() << 16 | ucx.release();
    long features = takesBatches ? TAKES_BATCHES : 0;
    return MemorySegment.ofArray(
        new long[] {senderId, window, maxMessageSize, peerTimeoutMillis, version, features});
  }

  /**
   * Reads the header of a hello. Words and features that a later version adds are ignored.
   *
   * @throws IllegalArgumentException naming what is wrong with it
   */
  public static Hello decode(long protocol, MemorySegment header) {
    if (protocol != WireFormat.VERSION) {
      throw new IllegalArgumentException(
          "it has protocol version " + protocol + ", this side " + WireFormat.VERSION);
    }
    if (header.byteSize() < WORDS * Long.BYTES) {
      throw new IllegalArgumentException("its hello has only " + header.byteSize() + " bytes");
    }
    long[] words = header.asSlice(0, WORDS * Long.BYTES).toArray(JAVA_LONG);
    long senderId = words[0];
    long window = words[1];
    long maxMessageSize = words[2];
    long timeout = words[3];
    long ucx = words[4];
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
    boolean takesBatches = (words[5] & TAKES_BATCHES) != 0;
    return new Hello((int) senderId, window, maxMessageSize, timeout, version, takesBatches);
  }
}
