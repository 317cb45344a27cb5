package dev.ucxjava.internal.worker.progress;

import static dev.ucxjava.testing.Waits.await;
import static dev.ucxjava.testing.Waits.failureOf;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.ucxjava.UcxException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

class PromiseTest {
  private final TestDriver fixture = new TestDriver();
  private final Driver driver = fixture.driver;
  private final EventPromise<String> promise = fixture.promise();
  private final AtomicInteger withdrawals = new AtomicInteger();

  @BeforeEach
  void countWithdrawals() {
    promise.onWithdrawn(withdrawals::incrementAndGet);
  }

  @AfterEach
  void close() {
    fixture.close();
  }

  @Test
  void settlingUnderTheLockRunsNothingThere() {
    CompletableFuture<Integer> length = promise.thenApply(String::length);

    driver.runLocked(() -> promise.resolve("four"));

    assertThat(promise).isNotDone();
    assertThat(await(length)).isEqualTo(4);
  }

  @Test
  void theFirstSettlementCounts() {
    driver.runLocked(
        () -> {
          promise.resolve("first");
          promise.reject(new IllegalStateException());
        });

    assertThat(await(promise)).isEqualTo("first");
  }

  @Test
  void aCancelWithdrawsItOnceAndALaterResultIsIgnored() {
    assertThat(promise.cancel(false)).isTrue();
    assertThat(promise.cancel(false)).isTrue();
    driver.runLocked(() -> promise.resolve("late"));
    driver.turn(null);

    assertThat(promise).isCancelled();
    assertThat(withdrawals).hasValue(1);
  }

  @Test
  void aResultThatIsSettledButNotDeliveredCannotBeLostToACancel() {
    driver.runLocked(() -> promise.resolve("kept"));

    assertThat(promise.cancel(false)).isFalse();
    assertThat(promise.complete("other")).isFalse();
    assertThat(await(promise)).isEqualTo("kept");
    assertThat(withdrawals).hasValue(0);
  }

  @Test
  void aTimeoutWithdrawsIt() {
    assertThat(failureOf(promise.orTimeout(1, TimeUnit.MILLISECONDS)))
        .isInstanceOf(TimeoutException.class);
    assertThat(withdrawals).hasValue(1);
  }

  @Test
  void cancellingAStageLeavesItAlone() {
    promise.thenApply(String::length).cancel(false);

    assertThat(promise).isNotDone();
    assertThat(withdrawals).hasValue(0);
  }

  @Test
  void itsResultCannotBeReplaced() {
    assertThatThrownBy(() -> promise.obtrudeValue("forced"))
        .isInstanceOf(UnsupportedOperationException.class);
  }

  @Test
  void eachCallerOfACloseHasAFutureOfItsOwn() {
    CloseFutures closed = new CloseFutures(driver);
    CompletableFuture<Void> cancelled = closed.future();
    CompletableFuture<Void> kept = closed.future();
    UcxException failure = new UcxException("cut");

    cancelled.cancel(false);
    driver.runLocked(() -> closed.settle(failure));
    driver.runLocked(() -> closed.settle(null));

    assertThat(failureOf(kept)).isSameAs(failure);
    assertThat(failureOf(closed.future())).isSameAs(failure);
  }
}
