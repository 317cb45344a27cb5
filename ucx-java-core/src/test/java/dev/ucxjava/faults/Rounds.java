package dev.ucxjava.faults;

import java.util.Random;

/** How hard the suite tries: briefly, unless system properties ask for more. */
final class Rounds {
  private Rounds() {}

  static int of(String name, int usual) {
    return Integer.getInteger("ucxjava.faults." + name, usual);
  }

  static Random random() {
    return new Random(Long.getLong("ucxjava.faults.seed", 1));
  }
}
