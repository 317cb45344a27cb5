package dev.ucxjava.internal.connect;

import static java.lang.foreign.ValueLayout.JAVA_LONG;

import java.lang.foreign.MemorySegment;

/** The limits that each side tells the other, in the first message on a lane that is ready. */
public record Hello(long window, long maxMessageSize, long peerTimeoutMillis, long envelopes) {
  private static final int WORDS = 4;

  MemorySegment encode() {
    return MemorySegment.ofArray(new long[] {window, maxMessageSize, peerTimeoutMillis, envelopes});
  }

  /**
   * Reads the header of a hello. Words that a later release adds are ignored.
   *
   * @throws IllegalArgumentException naming what is wrong with it
   */
  public static Hello decode(MemorySegment header) {
    if (header.byteSize() < WORDS * Long.BYTES) {
      throw new IllegalArgumentException("its hello has only " + header.byteSize() + " bytes");
    }
    long[] words = header.asSlice(0, WORDS * Long.BYTES).toArray(JAVA_LONG);
    if (words[0] < 1 || words[1] < 0 || words[2] < 1 || words[3] < 1) {
      throw new IllegalArgumentException("its hello holds a value that is out of range");
    }
    return new Hello(words[0], words[1], words[2], words[3]);
  }
}
