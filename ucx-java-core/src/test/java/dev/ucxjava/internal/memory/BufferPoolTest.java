package dev.ucxjava.internal.memory;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class BufferPoolTest {
  private static final long LARGEST = 1L << 46;
  private static final long LARGE = 64 << 10;
  private static final long MIB = 1 << 20;

  private final BufferPool pool = new BufferPool(1L << 40);

  private long now = System.nanoTime();

  @AfterEach
  void close() {
    pool.close();
  }

  @ParameterizedTest
  @CsvSource({"0, 64", "64, 64", "65, 80", "113, 128", "129, 160", "888884, 917504"})
  void sizesAreRoundedUpToAQuarterOfADoubling(long size, long capacity) {
    assertThat(pool.take(size).capacity()).isEqualTo(capacity);
  }

  @Test
  void everySizeClassBeginsWhereTheLastEndedAndWastesAtMostAQuarter() {
    int last = Slabs.sizeClass(LARGEST);
    assertThat(Slabs.capacity(last)).isEqualTo(LARGEST);
    for (int sizeClass = 1; sizeClass <= last; sizeClass++) {
      long smallest = Slabs.capacity(sizeClass - 1) + 1;
      long capacity = Slabs.capacity(sizeClass);

      assertThat(Slabs.sizeClass(smallest)).isEqualTo(sizeClass);
      assertThat(Slabs.sizeClass(capacity)).isEqualTo(sizeClass);
      assertThat(capacity).isBetween(smallest, smallest + smallest / 4);
    }
  }

  @ParameterizedTest
  @ValueSource(longs = {LARGEST + 1, Long.MAX_VALUE})
  void aSizeBeyondTheLargestClassIsOutOfMemory(long size) {
    assertThatThrownBy(() -> pool.take(size))
        .isInstanceOf(OutOfMemoryError.class)
        .hasMessageContaining(size + " bytes");
  }

  @ParameterizedTest
  @ValueSource(longs = {1024, LARGE})
  void theLatestBlockOfTheSameClassIsReusedFirst(long size) {
    Block older = pool.take(size);
    Block newer = pool.take(size);
    Block bigger = pool.take(size + 1);
    List.of(older, newer, bigger).forEach(Block::release);

    assertThat(pool.take(size - 1)).isSameAs(newer);
    assertThat(pool.take(size)).isSameAs(older);
    assertThat(pool.take(size)).isNotIn(older, newer, bigger);
    assertThat(pool.bytesInUse()).isEqualTo(3 * size);
  }

  @Test
  void aBlockThatIsClosedInFlightIsNotReusedUntilItsOperationEnds() {
    Block block = pool.take(64);
    MemoryOwner operation = MemoryOwners.pin(block.segment(64), 0, 64);
    block.release();
    assertThat(pool.bytesInUse()).isEqualTo(64);
    assertThat(pool.take(64)).isNotSameAs(block);

    operation.release();
    assertThat(pool.bytesInUse()).isEqualTo(64);
    assertThat(pool.take(64)).isSameAs(block);
  }

  @ParameterizedTest
  @ValueSource(longs = {64, LARGE * 7 / 8, LARGE})
  void idleMemoryOfEverySizeGoesBackInTheSecondRound(long size) {
    Block block = marked(size);
    block.release();
    assertThat(pool.isTrimDue(now)).isFalse();
    trimRound();
    assertThat(hasPages(block)).isTrue();
    trimRound();
    assertThat(hasPages(block)).isFalse();
    // Only a large block is worth keeping without its pages.
    assertThat(MemoryOwners.isRegistered(block.scope())).isEqualTo(size == LARGE);
    assertThat(pool.take(size) == block).isEqualTo(size == LARGE);
  }

  @Test
  void trimmingSparesWhatIsInUseOrWasLately() {
    Block neighbour = marked(64);
    Block held = marked(64);
    neighbour.release();
    marked(LARGE).release();
    trimRound();
    Block reused = marked(LARGE);
    reused.release();
    trimRound();
    assertThat(List.of(neighbour, held, reused)).allMatch(BufferPoolTest::hasPages);
  }

  @Test
  void manyIdlePagesGoWhenAnotherSizeNeedsNewOnes() {
    List<Block> blocks = Stream.generate(() -> marked(32 * MIB)).limit(6).toList();
    blocks.forEach(Block::release);
    pool.take(32 * MIB).release();
    assertThat(blocks).allMatch(BufferPoolTest::hasPages);
    pool.take(MIB);
    assertThat(blocks).filteredOn(BufferPoolTest::hasPages).hasSize(2);
  }

  @Test
  void closingDropsIdlePagesAndLeavesBlocksInUseUntilTheirRelease() {
    Block idle = marked(LARGE);
    Block held = marked(LARGE);
    idle.release();

    pool.close();
    assertThat(hasPages(idle)).isFalse();
    assertThat(hasPages(held)).isTrue();
    held.release();
    assertThat(hasPages(held)).isFalse();
  }

  @Test
  void aClosedPoolKeepsNoBlockFromTheCollector() {
    Block idle = pool.take(64);
    Block held = pool.take(64);
    idle.release();
    pool.close();
    held.release();
    Block late = pool.take(64);

    assertThat(late).isNotIn(idle, held);
    assertThat(List.of(idle, held, late))
        .noneMatch(each -> MemoryOwners.isRegistered(each.scope()));
  }

  @ParameterizedTest
  @ValueSource(longs = {64, LARGE})
  void threadsNeverShareABlockNorHaveOneTrimmedUnderThem(long size) {
    Race.run(
        thread -> {
          Block[] held = new Block[16];
          for (int round = 0; round < 5000; round++) {
            for (int i = 0; i < held.length; i++) {
              held[i] = pool.take(size);
              held[i].segment(1).set(JAVA_BYTE, 0, (byte) (1 + thread));
            }
            if (round % 500 == 0) {
              trimRound();
            }
            for (Block block : held) {
              if (block.segment(1).get(JAVA_BYTE, 0) != 1 + thread) {
                throw new AssertionError("another thread took or trimmed a block in use");
              }
              block.release();
            }
          }
        });

    assertThat(pool.bytesInUse()).isZero();
  }

  private synchronized void trimRound() {
    now += TimeUnit.SECONDS.toNanos(3);
    if (pool.isTrimDue(now)) {
      pool.trim();
    }
  }

  private Block marked(long size) {
    Block block = pool.take(size);
    block.segment(1).set(JAVA_BYTE, 0, (byte) 1);
    return block;
  }

  /** Pages that were given back read as zeros. */
  private static boolean hasPages(Block marked) {
    return marked.segment(1).get(JAVA_BYTE, 0) == 1;
  }
}
