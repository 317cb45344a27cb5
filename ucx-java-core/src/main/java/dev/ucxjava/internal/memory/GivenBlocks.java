package dev.ucxjava.internal.memory;

import dev.ucxjava.internal.os.OtherProcess;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.function.Consumer;

/** A pool's blocks that neighbours may have, until their guards are clear. Guarded by the pool. */
final class GivenBlocks {
  /** Those of closed pools. The collector must never free what a neighbour still uses. */
  private static final List<Given> ABANDONED = Collections.synchronizedList(new ArrayList<>());

  private record Given(Block block, long guard) {}

  private final ArrayDeque<Given> given = new ArrayDeque<>();

  void add(Block block, long guard) {
    given.add(new Given(block, guard));
  }

  /** Looks at so many, the oldest first, and passes on those that their holders have released. */
  void collect(int most, Consumer<Block> taker) {
    collect(most, false, taker);
  }

  /** As {@link #collect}, for all, and also where the holder has died. */
  void collectAll(Consumer<Block> taker) {
    collect(given.size(), true, taker);
  }

  void abandon() {
    ABANDONED.removeIf(each -> isOver(each, true));
    ABANDONED.addAll(given);
    given.clear();
  }

  private void collect(int most, boolean seeksTheDead, Consumer<Block> taker) {
    for (int left = Math.min(most, given.size()); left > 0; left--) {
      Given next = given.remove();
      if (isOver(next, seeksTheDead)) {
        taker.accept(next.block);
      } else {
        given.add(next);
      }
    }
  }

  private static boolean isOver(Given given, boolean seeksTheDead) {
    long word = Guard.get(given.guard);
    boolean over =
        word == 0
            || (seeksTheDead
                && OtherProcess.isGone(Guard.holderOf(word))
                && Guard.replace(given.guard, word, 0));
    if (over) {
      Guard.giveBack(given.guard);
    }
    return over;
  }
}
