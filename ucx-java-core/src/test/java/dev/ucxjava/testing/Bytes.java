package dev.ucxjava.testing;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static java.lang.foreign.ValueLayout.JAVA_LONG_UNALIGNED;
import static java.nio.charset.StandardCharsets.UTF_8;

import dev.ucxjava.Buffer;
import java.lang.foreign.MemorySegment;

/** Payloads whose every byte depends on its position and on a seed. */
public final class Bytes {
  private Bytes() {}

  public static MemorySegment of(String text) {
    return MemorySegment.ofArray(text.getBytes(UTF_8));
  }

  public static String text(MemorySegment segment) {
    return new String(segment.toArray(JAVA_BYTE), UTF_8);
  }

  public static String textAndClose(Buffer buffer) {
    try (buffer) {
      return text(buffer.segment());
    }
  }

  /** The pattern, on the heap. */
  public static MemorySegment pattern(int size, long seed) {
    return fill(MemorySegment.ofArray(new byte[size]), seed);
  }

  public static MemorySegment fill(MemorySegment segment, long seed) {
    long words = segment.byteSize() & -8;
    for (long offset = 0; offset < words; offset += 8) {
      segment.set(JAVA_LONG_UNALIGNED, offset, word(offset, seed));
    }
    for (long offset = words; offset < segment.byteSize(); offset++) {
      segment.set(JAVA_BYTE, offset, (byte) word(offset, seed));
    }
    return segment;
  }

  /** Throws unless the segment has that size and holds the pattern. */
  public static void check(MemorySegment segment, long size, long seed) {
    if (segment.byteSize() != size) {
      throw new AssertionError(segment.byteSize() + " bytes in place of " + size);
    }
    long words = size & -8;
    for (long offset = 0; offset < size; offset += offset < words ? 8 : 1) {
      boolean intact =
          offset < words
              ? segment.get(JAVA_LONG_UNALIGNED, offset) == word(offset, seed)
              : segment.get(JAVA_BYTE, offset) == (byte) word(offset, seed);
      if (!intact) {
        throw new AssertionError("wrong bytes at offset " + offset + " of " + size);
      }
    }
  }

  public static void checkAndClose(Buffer buffer, long size, long seed) {
    try (buffer) {
      check(buffer.segment(), size, seed);
    }
  }

  private static long word(long offset, long seed) {
    long mixed = (offset + 1) * 0x9e3779b97f4a7c15L + seed * 0xc2b2ae3d27d4eb4fL;
    return mixed ^ mixed >>> 29;
  }
}
