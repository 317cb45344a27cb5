package dev.ucxjava.spark;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;

class ThrottleTest {
  @Test
  void anOperationWaitsUntilAnotherEnds() {
    Throttle throttle = new Throttle(2);
    List<CompletableFuture<String>> started = new ArrayList<>();
    List<CompletableFuture<String>> results = new ArrayList<>();
    for (int i = 0; i < 4; i++) {
      results.add(
          throttle.submit(
              () -> {
                started.add(new CompletableFuture<>());
                return started.getLast();
              }));
    }
    assertThat(started).hasSize(2);

    started.get(1).completeExceptionally(new IllegalStateException());
    assertThat(started).hasSize(3);
    started.get(2).complete("third");

    assertThat(started).hasSize(4);
    assertThat(results.get(1)).isCompletedExceptionally();
    assertThat(results.get(2)).isCompletedWithValue("third");
  }

  @Test
  void aHeavyOperationIsNotPassedAndRunsAloneIfNeedBe() {
    Throttle throttle = new Throttle(100);
    List<CompletableFuture<String>> started = new ArrayList<>();
    for (long weight : new long[] {50, 50, 500, 1}) {
      throttle.submit(
          weight,
          () -> {
            started.add(new CompletableFuture<>());
            return started.getLast();
          });
    }
    started.get(0).complete("");
    assertThat(started).hasSize(2);

    started.get(1).complete("");
    assertThat(started).hasSize(3);

    started.get(2).complete("");
    assertThat(started).hasSize(4);
  }

  @Test
  void aLongQueueOfOperationsThatThrowIsWorkedOff() {
    Throttle throttle = new Throttle(1);
    CompletableFuture<String> first = new CompletableFuture<>();
    throttle.submit(() -> first);
    for (int i = 0; i < 20_000; i++) {
      throttle.submit(
          () -> {
            throw new IllegalStateException();
          });
    }
    CompletableFuture<String> last = throttle.submit(() -> first);

    first.complete("done");

    assertThat(last).isCompletedWithValue("done");
  }
}
