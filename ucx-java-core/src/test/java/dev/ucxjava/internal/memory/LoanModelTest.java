package dev.ucxjava.internal.memory;

import static org.assertj.core.api.Assertions.assertThat;

import dev.ucxjava.testing.TimeLimit;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.ArrayList;
import java.util.List;
import net.jqwik.api.Arbitraries;
import net.jqwik.api.Arbitrary;
import net.jqwik.api.Combinators;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.Provide;

/** Overlapping loans, against a search of every one that is open. */
class LoanModelTest {
  private static final int SPAN = 12;

  record Range(int start, int length) {
    boolean covers(Range other) {
      return start <= other.start && other.start + other.length <= start + length;
    }
  }

  @Provide
  Arbitrary<List<Range>> ranges() {
    // Few enough that the search never gives up.
    return Combinators.combine(
            Arbitraries.integers().between(0, SPAN), Arbitraries.integers().between(1, SPAN))
        .as(Range::new)
        .list()
        .ofMinSize(1)
        .ofMaxSize(16);
  }

  @Property(tries = 50, seed = "1")
  void aRangeIsPinnedExactlyWhileAnOpenLoanCoversIt(
      @ForAll("ranges") List<Range> lent, @ForAll("ranges") List<Range> wanted) {
    TimeLimit.run(() -> endOneByOne(lent, wanted));
  }

  private static void endOneByOne(List<Range> lent, List<Range> wanted) {
    MemorySegment memory = Arena.ofAuto().allocate(2 * SPAN);
    List<Range> open = new ArrayList<>(lent);
    List<Range> returned = new ArrayList<>();
    List<Loan> loans = new ArrayList<>();
    for (Range range : lent) {
      loans.add(Loan.of(memory.asSlice(range.start, range.length), () -> returned.add(range)));
    }
    for (int ended = 0; ended < lent.size(); ended++) {
      for (Range range : wanted) {
        MemoryOwner found = MemoryOwners.pin(memory, range.start, range.length);
        if (found == null) {
          assertThat(open).noneMatch(each -> each.covers(range));
        } else {
          assertThat(open.get(loans.indexOf(found))).matches(each -> each.covers(range));
          found.release();
        }
      }
      loans.removeFirst().end();
      open.removeFirst();
    }
    assertThat(returned).isEqualTo(lent);
  }
}
