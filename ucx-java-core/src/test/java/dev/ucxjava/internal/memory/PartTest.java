package dev.ucxjava.internal.memory;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;

import dev.ucxjava.internal.os.NativeMemory;
import dev.ucxjava.testing.Bytes;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.AbstractList;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class PartTest {
  private final Payloads payloads = new Payloads(new BufferPool(1L << 40), Set.of());
  private final Arena arena = HostArena.open();

  @AfterEach
  void close() {
    arena.close();
    payloads.pool().close();
  }

  @Test
  void eachSegmentIsCutByItselfAndAnEmptyOneGivesNoPart() {
    List<MemorySegment> segments = Stream.of("abcdefg", "", "hijklm", "n").map(Bytes::of).toList();
    List<Part> parts = Part.of(payloads, segments, 3);

    assertThat(parts)
        .map(part -> Bytes.text(bytesOf(part)))
        .containsExactly("abc", "def", "g", "hij", "klm", "n");
  }

  @ParameterizedTest
  @ValueSource(ints = {8, 1000})
  void foreignMemoryMayChangeAndCloseOnceItIsAPart(int size) {
    Part part;
    try (Arena foreign = Arena.ofConfined()) {
      MemorySegment segment = foreign.allocate(size + 5);
      Bytes.fill(segment.asSlice(5), 1);
      part = Part.of(payloads, segment, 5, size);
      segment.fill((byte) 0);
    }

    Bytes.check(bytesOf(part), size, 1);
    part.memory().release();
    assertThat(payloads.pool().bytesInUse()).isZero();
  }

  @Test
  void ourMemoryIsUsedInPlaceAndHeldByEachPart() {
    MemorySegment segment = arena.allocate(2000);
    List<Part> parts = Part.of(payloads, List.of(segment), 1000);
    arena.close();

    assertThat(parts)
        .map(part -> bytesOf(part).address() - segment.address())
        .containsExactly(0L, 1000L);
    parts.getFirst().memory().release();
    assertThat(MemoryOwners.isRegistered(arena.scope())).isTrue();
    parts.getLast().memory().release();
    assertThat(MemoryOwners.isRegistered(arena.scope())).isFalse();
  }

  @Test
  void aClosedSegmentReleasesThePartsBeforeIt() {
    List<MemorySegment> segments = List.of(Bytes.pattern(2000, 1), arena.allocate(1000));
    arena.close();

    assertThatIllegalStateException().isThrownBy(() -> Part.of(payloads, segments, 1000));
    assertThat(payloads.pool().bytesInUse()).isZero();
  }

  @Test
  void aLenderThatThrowsHidesNeitherTheFailureNorTheOtherParts() {
    RuntimeException thrown = new UnsupportedOperationException("the lender's");
    MemorySegment lent = Arena.ofAuto().allocate(1000);
    Loan loan =
        Loan.of(
            lent,
            () -> {
              throw thrown;
            });
    List<MemorySegment> segments = List.of(lent, Bytes.pattern(1000, 1), arena.allocate(1000));
    arena.close();
    // As another thread could, it leaves the loan's last reference to the first part.
    List<MemorySegment> endingTheLoan =
        new AbstractList<>() {
          @Override
          public MemorySegment get(int index) {
            if (index == 1) {
              loan.end();
            }
            return segments.get(index);
          }

          @Override
          public int size() {
            return segments.size();
          }
        };

    assertThatIllegalStateException()
        .isThrownBy(() -> Part.of(payloads, endingTheLoan, 1000))
        .satisfies(failure -> assertThat(failure.getSuppressed()).containsExactly(thrown));
    assertThat(payloads.pool().bytesInUse()).isZero();
  }

  /** What UCX would be given. */
  private static MemorySegment bytesOf(Part part) {
    long address = part.memory().addressOf(part.segment(), part.offset());
    return NativeMemory.view(address, part.size(), Arena.global());
  }
}
