package dev.ucxjava.internal.memory;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;

import dev.ucxjava.testing.Bytes;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class BlockTest {
  private final BufferPool pool = new BufferPool(1L << 40);
  private final Block block = pool.take(100);

  @AfterEach
  void close() {
    pool.close();
  }

  @ParameterizedTest
  @CsvSource({"80, 64", "65536, 65536", "81920, 65536"})
  void blocksStartAtACacheLineAndLargeOnesAtAPage(long size, long alignment) {
    assertThat(Stream.generate(() -> pool.take(size).address() % alignment).limit(8))
        .containsOnly(0L);
  }

  @Test
  void drainingCopiesTheFirstBytesAndReleases() {
    block.fill(Bytes.of("..abcd"), 2, 4);
    MemorySegment target = Bytes.of("-----");
    block.drainTo(target, 1, 3);

    assertThat(Bytes.text(target)).isEqualTo("-abc-");
    assertThat(block.tryRetain()).isFalse();
  }

  @Test
  void aDrainThatFailsStillReleases() {
    assertThatIllegalStateException().isThrownBy(() -> block.drainTo(closedSegment(), 0, 1));
    assertThat(block.tryRetain()).isFalse();
  }

  @Test
  void itsOwnMemoryIsUsedInPlace() {
    MemorySegment own = block.segment(100).asSlice(10);

    assertThat(block.addressOf(own, 5)).isEqualTo(block.address() + 15);
    assertThat(block.copiedBytes(own)).isZero();
  }

  @Test
  void aCopyOfOtherMemoryLiesAtItsStartAndCostsItsCapacity() {
    for (MemorySegment other : List.of(Bytes.pattern(100, 1), pool.take(100).segment(100))) {
      assertThat(block.addressOf(other, 5)).isEqualTo(block.address());
      assertThat(block.copiedBytes(other)).isEqualTo(112);
    }
  }

  @Test
  void itGoesBackAtOnceEvenUnderALock() {
    List<Runnable> later = new ArrayList<>();
    block.release(later::add);

    assertThat(later).isEmpty();
    assertThat(pool.take(100)).isSameAs(block);
  }

  @Test
  void aStaleSegmentCanBeReadButNotSent() {
    MemorySegment stale = Bytes.fill(block.segment(100), 1);
    block.release();

    Bytes.check(stale, 100, 1);
    assertThatIllegalStateException().isThrownBy(() -> MemoryOwners.pin(stale, 0, 100));
  }

  private static MemorySegment closedSegment() {
    try (Arena arena = Arena.ofConfined()) {
      return arena.allocate(8);
    }
  }
}
