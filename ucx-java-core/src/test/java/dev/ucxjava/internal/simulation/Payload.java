package dev.ucxjava.internal.simulation;

import java.lang.foreign.MemorySegment;
import java.util.SplittableRandom;

/** The bytes of a message: a stretch of fixed noise, so that none has to be made or kept. */
record Payload(long start, long size) {
  static final long LARGEST = (1 << 20) + 1;

  private static final int STARTS = 1 << 16;
  private static final MemorySegment NOISE = noise();

  static Payload of(Dice dice, long size) {
    return new Payload(dice.below(STARTS), size);
  }

  MemorySegment bytes() {
    return NOISE.asSlice(start, size);
  }

  Payload slice(long offset, long length) {
    return new Payload(start + offset, length);
  }

  boolean isIn(MemorySegment memory) {
    return bytes().mismatch(memory) < 0;
  }

  @Override
  public String toString() {
    return size + "B#" + start;
  }

  private static MemorySegment noise() {
    byte[] bytes = new byte[(int) LARGEST + STARTS];
    new SplittableRandom(0).nextBytes(bytes);
    return MemorySegment.ofArray(bytes);
  }
}
