package dev.ucxjava.internal.memory;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.ucxjava.internal.os.NativeMemory;
import dev.ucxjava.testing.Bytes;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class HostArenaTest {
  private final Arena arena = HostArena.open();

  @AfterEach
  void close() {
    arena.close();
  }

  @ParameterizedTest
  @CsvSource({"0, 1, 64", "100, 8, 64", "5000, 4096, 4096"})
  void segmentsAreZeroedApartAndAlignedToAtLeastACacheLine(int size, long asked, long given) {
    List<MemorySegment> segments = new ArrayList<>();
    for (int seed = 0; seed < 8; seed++) {
      MemorySegment segment = arena.allocate(size, asked);
      assertThat(segment.address() % given).isZero();
      assertThat(segment.toArray(JAVA_BYTE)).isEqualTo(new byte[size]);
      segments.add(Bytes.fill(segment, seed));
    }
    for (int seed = 0; seed < 8; seed++) {
      Bytes.check(segments.get(seed), size, seed);
    }
  }

  @ParameterizedTest
  @CsvSource({"-1, 8", "8, 0", "8, 24", "8, -9223372036854775808"})
  void aBadSizeOrAlignmentIsNamed(long size, long alignment) {
    assertThatIllegalArgumentException()
        .isThrownBy(() -> arena.allocate(size, alignment))
        .withMessageContaining(size + " bytes aligned to " + alignment);
  }

  @Test
  void aSizeThatOverflowsWithItsPaddingIsOutOfMemory() {
    assertThatThrownBy(() -> arena.allocate(Long.MAX_VALUE))
        .isInstanceOf(OutOfMemoryError.class)
        .hasMessageContaining("allocate " + Long.MAX_VALUE + " bytes");
  }

  @Test
  void closingEndsEveryUse() {
    MemorySegment segment = arena.allocate(8);
    arena.close();

    assertThat(isFreed()).isTrue();
    assertThatIllegalStateException().isThrownBy(() -> segment.get(JAVA_BYTE, 0));
    assertThatIllegalStateException()
        .isThrownBy(() -> arena.allocate(8))
        .withMessage("the arena is closed");
  }

  @Test
  void memoryInFlightOutlivesAnyNumberOfCloses() {
    MemorySegment segment = Bytes.fill(arena.allocate(1000), 1);
    MemoryOwner operation = MemoryOwners.pin(segment, 0, 1000);
    Race.run(_ -> arena.close());

    assertThat(isFreed()).isFalse();
    Bytes.check(NativeMemory.view(segment.address(), 1000, Arena.global()), 1000, 1);
    assertThatIllegalStateException().isThrownBy(() -> MemoryOwners.pin(segment, 0, 1000));
    operation.release();
    assertThat(isFreed()).isTrue();
  }

  @Test
  void aCloseAmidAllocationsAndPinsFreesOnlyAfterThem() {
    AtomicInteger pins = new AtomicInteger();
    Race.run(
        _ -> {
          for (int i = 0; i < 1000; i++) {
            MemoryOwner operation;
            try {
              operation = MemoryOwners.pin(arena.allocate(8), 0, 8);
            } catch (IllegalStateException closed) {
              return;
            }
            if (pins.incrementAndGet() == 1000) {
              arena.close();
            }
            // A pin finds no owner if the arena is freed just after it has seen the scope alive.
            if (operation != null) {
              assertThat(isFreed()).isFalse();
              operation.release();
            }
          }
        });

    assertThat(isFreed()).isTrue();
  }

  private boolean isFreed() {
    return !MemoryOwners.isRegistered(arena.scope());
  }
}
