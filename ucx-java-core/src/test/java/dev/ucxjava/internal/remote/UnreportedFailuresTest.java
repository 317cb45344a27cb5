package dev.ucxjava.internal.remote;

import static org.assertj.core.api.Assertions.assertThat;

import dev.ucxjava.BackPressureException;
import dev.ucxjava.UcxException;
import org.junit.jupiter.api.Test;

class UnreportedFailuresTest {
  private final UnreportedFailures failures = new UnreportedFailures();
  private final UcxException refusal = new BackPressureException("refused");

  @Test
  void aBarrierAnswersOnlyForWhatWasStartedBeforeIt() {
    failures.add(5, refusal);

    failures.fence(3);
    assertThat(failures.fencedOff()).isNull();
    assertThat(failures.report(4)).isNull();

    assertThat(failures.report(6)).isSameAs(refusal);
    assertThat(failures.report(7)).isNull();
  }

  @Test
  void aLaterFailureIsKeptForTheNextFlush() {
    failures.add(1, refusal);
    failures.add(3, refusal);

    assertThat(failures.report(2)).isSameAs(refusal);
    assertThat(failures.report(4)).isSameAs(refusal);
    assertThat(failures.report(5)).isNull();
  }
}
