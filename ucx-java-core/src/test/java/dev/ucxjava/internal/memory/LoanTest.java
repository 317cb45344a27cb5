package dev.ucxjava.internal.memory;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.ucxjava.Buffer;
import dev.ucxjava.Context;
import dev.ucxjava.testing.Bytes;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class LoanTest {
  private final MemorySegment memory = Arena.ofAuto().allocate(1000);
  private final AtomicInteger returns = new AtomicInteger();

  @Test
  void theLenderHearsOnlyWhenTheLastOperationHasEnded() {
    Loan loan = lend(memory);
    assertThat(MemoryOwners.pin(memory, 0, 1000)).isSameAs(loan);
    loan.end();
    assertThat(returns).hasValue(0);
    assertThat(MemoryOwners.pin(memory, 0, 1000)).isNull();

    loan.release();
    assertThat(returns).hasValue(1);
  }

  /** A loan may be ended only once, and it is its buffer that sees to that. */
  @Test
  void closingTwiceDoesNotTakeAnOperationsReference() {
    try (Context context = Context.create()) {
      Buffer buffer = context.borrow(memory, returns::incrementAndGet);
      MemoryOwner operation = MemoryOwners.pin(memory, 0, 1000);
      buffer.close();
      buffer.close();
      assertThat(returns).hasValue(0);

      operation.release();
      assertThat(returns).hasValue(1);
    }
  }

  @ParameterizedTest
  @CsvSource({"100, 100, true", "199, 1, true", "99, 2, false", "100, 101, false", "200, 1, false"})
  void onlyARangeWhollyWithinItIsCovered(long offset, long length, boolean covered) {
    Loan loan = lend(memory.asSlice(100, 100));
    MemoryOwner found = MemoryOwners.pin(memory, offset, length);
    loan.end();

    assertThat(found).isSameAs(covered ? loan : null);
  }

  @Test
  void theSameAddressInAnotherScopeIsNotCovered() {
    Loan loan = lend(memory);
    MemoryOwner found = MemoryOwners.pin(memory.reinterpret(Arena.ofAuto(), null), 0, 1000);
    loan.end();

    assertThat(found).isNull();
  }

  @Test
  void twoLoansOfTheSameMemoryEndSeparately() {
    Loan first = lend(memory);
    Loan second = lend(memory);
    first.end();

    assertThat(returns).hasValue(1);
    assertThat(Loan.anyIn(memory.scope())).isTrue();
    assertThat(MemoryOwners.pin(memory, 0, 1000)).isSameAs(second);
    second.end();
  }

  @ParameterizedTest
  @CsvSource({"15, true", "16, false"})
  void theSearchGivesUpAfterSixteenLoans(int inTheWay, boolean reached) {
    Loan whole = lend(memory);
    List<Loan> small = Stream.generate(() -> lend(memory.asSlice(1, 1))).limit(inTheWay).toList();
    MemoryOwner found = MemoryOwners.pin(memory, 500, 10);
    small.forEach(Loan::end);
    whole.end();

    assertThat(found).isSameAs(reached ? whole : null);
  }

  @Test
  void heapAndClosedMemoryAreRefused() {
    Arena arena = Arena.ofConfined();
    MemorySegment closed = arena.allocate(8);
    arena.close();

    assertThatIllegalArgumentException().isThrownBy(() -> lend(Bytes.of("heap")));
    assertThatIllegalStateException().isThrownBy(() -> lend(closed));
    assertThat(returns).hasValue(0);
  }

  @Test
  void foreignMemoryIsOfUnknownKind() {
    Loan loan = lend(memory);
    loan.end();

    assertThat(loan.kind()).isEqualTo(MemoryKind.UNKNOWN);
  }

  @Test
  void aLoanOfOurOwnMemoryHoldsItsOwnerEvenPastACallbackThatThrows() {
    CountingOwner owner = new CountingOwner(MemoryKind.CUDA);
    MemoryOwners.register(memory.scope(), owner);
    try {
      Loan loan =
          Loan.of(
              memory,
              () -> {
                throw new IllegalStateException("freed " + owner.frees() + " times");
              });
      owner.release();
      assertThat(loan.kind()).isEqualTo(MemoryKind.CUDA);
      assertThat(MemoryOwners.pin(memory, 0, 1000)).isSameAs(loan);
      loan.release();

      assertThatThrownBy(loan::end).hasMessage("freed 0 times");
      assertThat(owner.frees()).isOne();
    } finally {
      MemoryOwners.unregister(memory.scope());
    }
  }

  @Test
  void threadsThatLendAndPinTheSameMemoryReturnEachLoanOnce() {
    int rounds = 5000;
    Race.run(
        _ -> {
          for (int i = 0; i < rounds; i++) {
            Loan own = lend(memory);
            // This may be another thread's loan, which that thread is about to end.
            MemoryOwner operation = MemoryOwners.pin(memory, 0, 1000);
            own.end();
            operation.release();
          }
        });

    assertThat(returns).hasValue(Race.THREADS * rounds);
    assertThat(MemoryOwners.pin(memory, 0, 1000)).isNull();
  }

  private Loan lend(MemorySegment segment) {
    return Loan.of(segment, returns::incrementAndGet);
  }
}
