package dev.ucxjava.protocol;

import java.util.Arrays;
import java.util.Random;

/** The fuzzers' choices. The property {@code ucxjava.faults.seed} gives others. */
final class Noise {
  private static final long[] EDGES = {
    0,
    1,
    -1,
    2,
    8,
    0x7fff,
    0x8000,
    (1L << 42) - 1,
    1L << 48,
    1L << 60,
    Long.MAX_VALUE,
    Long.MIN_VALUE
  };

  private final Random random = new Random(Long.getLong("ucxjava.faults.seed", 1));

  static int rounds() {
    return Integer.getInteger("ucxjava.faults.fuzz", 500);
  }

  int below(int bound) {
    return random.nextInt(bound);
  }

  boolean oneIn(int count) {
    return below(count) == 0;
  }

  long oneOf(long... values) {
    return values[below(values.length)];
  }

  long word() {
    return oneIn(4) ? random.nextLong() : oneOf(EDGES);
  }

  byte[] bytes(int count) {
    byte[] bytes = new byte[count];
    random.nextBytes(bytes);
    return bytes;
  }

  /**
   * A copy with a bit, a byte or a word changed, or its end cut off. It favours the first bytes.
   */
  byte[] mutate(byte[] original) {
    byte[] bytes = original.clone();
    int at = below(oneIn(4) ? bytes.length : Math.min(bytes.length, 64));
    switch (below(4)) {
      case 0 -> bytes[at] ^= (byte) (1 << below(8));
      case 1 -> bytes[at] = (byte) word();
      case 2 -> {
        int start = at & -Long.BYTES;
        System.arraycopy(
            RawSocket.words(word()), 0, bytes, start, Math.min(Long.BYTES, bytes.length - start));
      }
      default -> bytes = Arrays.copyOf(bytes, at);
    }
    return bytes;
  }

  /** Writes in a few parts that end anywhere, for as long as the other side listens. */
  void dribble(RawSocket socket, byte[] bytes) {
    int at = 0;
    boolean open = true;
    while (at < bytes.length && open) {
      int end = at + 1 + below(bytes.length - at);
      open = socket.tryWrite(Arrays.copyOfRange(bytes, at, end));
      at = end;
    }
  }
}
