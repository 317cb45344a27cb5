package dev.ucxjava.internal.simulation;

import java.util.List;
import java.util.SplittableRandom;

/** The only source of chance in a run. */
final class Dice {
  private final SplittableRandom random;

  Dice(long seed) {
    random = new SplittableRandom(seed);
  }

  /** Dice of their own, for a part that the engine calls in the order of a hash table. */
  Dice split() {
    return new Dice(random.nextLong());
  }

  int below(int bound) {
    return random.nextInt(bound);
  }

  boolean oneIn(int count) {
    return below(count) == 0;
  }

  /** From 1 to {@code most}, which comes half the time; the rest cover every magnitude. */
  long upTo(long most) {
    if (oneIn(2)) {
      return most;
    }
    return 1 + random.nextLong(Math.max(1, most >> below(64 - Long.numberOfLeadingZeros(most))));
  }

  long among(long... values) {
    return values[below(values.length)];
  }

  <T> T pick(List<T> items) {
    return items.get(below(items.size()));
  }
}
