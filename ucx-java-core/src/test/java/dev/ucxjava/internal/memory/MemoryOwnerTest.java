package dev.ucxjava.internal.memory;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class MemoryOwnerTest {
  private final CountingOwner owner = new CountingOwner(MemoryKind.HOST);

  @Test
  void onlyTheLastReleaseFrees() {
    assertThat(owner.tryRetain()).isTrue();
    owner.release();
    assertThat(owner.frees()).isZero();

    owner.release();
    assertThat(owner.frees()).isOne();
  }

  @Test
  void freedMemoryCannotBeRetainedUntilItIsRevived() {
    owner.release();
    assertThat(owner.tryRetain()).isFalse();

    owner.revive();
    assertThat(owner.tryRetain()).isTrue();
    owner.release();
    owner.release();
    assertThat(owner.frees()).isEqualTo(2);
  }

  @Test
  void underALockTheFreeingIsLeftForLater() {
    List<Runnable> later = new ArrayList<>();
    assertThat(owner.tryRetain()).isTrue();
    owner.release(later::add);
    assertThat(later).isEmpty();

    owner.release(later::add);
    assertThat(owner.frees()).isZero();
    assertThat(owner.tryRetain()).isFalse();
    later.forEach(Runnable::run);
    assertThat(owner.frees()).isOne();
  }

  @Test
  void threadsLoseNoReference() {
    Race.run(
        _ -> {
          for (int i = 0; i < 200_000; i++) {
            if (!owner.tryRetain()) {
              throw new AssertionError("refused while its creator holds it");
            }
            owner.release();
          }
        });

    assertThat(owner.frees()).isZero();
    owner.release();
    assertThat(owner.frees()).isOne();
  }

  @Test
  void aRetainThatRacesTheLastReleaseNeverGetsFreedMemory() {
    List<CountingOwner> owners =
        Stream.generate(() -> new CountingOwner(MemoryKind.HOST)).limit(50_000).toList();
    // All threads work on the one owner that is about to be released.
    AtomicInteger current = new AtomicInteger();
    AtomicInteger freedWhileHeld = new AtomicInteger();
    Race.run(
        thread -> {
          for (int i = 0; i < owners.size(); i++) {
            CountingOwner contested = owners.get(thread == 0 ? i : current.get());
            if (thread == 0) {
              current.set(i);
            }
            if (contested.tryRetain()) {
              freedWhileHeld.addAndGet(contested.frees());
              contested.release();
            }
            if (thread == 0) {
              contested.release();
            }
          }
        });

    assertThat(freedWhileHeld).hasValue(0);
    assertThat(owners.stream().map(CountingOwner::frees).distinct()).containsExactly(1);
  }
}
