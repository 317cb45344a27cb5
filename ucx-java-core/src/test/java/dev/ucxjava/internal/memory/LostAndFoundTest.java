package dev.ucxjava.internal.memory;

import static org.assertj.core.api.Assertions.assertThat;

import java.lang.ref.Reference;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

class LostAndFoundTest {
  private static final int MIB = 1 << 20;

  private final BufferPool pool = new BufferPool(16 * MIB);
  private long now = System.nanoTime();

  @AfterEach
  void close() {
    pool.close();
  }

  @Test
  void aFullPoolFindsALostBlockInItsSecondRound() {
    Parcel.of(new Object(), pool.takeToReceive(12 * MIB));

    refusingRound();
    refusingRound();

    assertThat(pool.bytesInUse()).isZero();
    assertThat(pool.resultsLost()).isOne();
  }

  @Test
  void searchesInVainGetRarer() {
    Object handle = new Object();
    Parcel.of(handle, pool.takeToReceive(12 * MIB));

    List<Integer> searches = new ArrayList<>();
    for (int round = 1; round <= 30; round++) {
      if (refusingRound()) {
        searches.add(round);
      }
    }

    assertThat(searches).containsExactly(1, 2, 6, 22);
    assertThat(pool.bytesInUse()).isEqualTo(12 * MIB);
    Reference.reachabilityFence(handle);
  }

  private boolean refusingRound() {
    assertThat(pool.takeToReceive(MIB)).isNull();
    now += TimeUnit.SECONDS.toNanos(3);
    boolean due = pool.isTrimDue(now);
    pool.trim();
    return due;
  }
}
