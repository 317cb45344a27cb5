package dev.ucxjava.internal.worker.progress;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

class AgendaTest {
  private final TestDriver fixture = new TestDriver();
  private final ProgressThread one = new ProgressThread(fixture.driver);
  private final ProgressThread other = new ProgressThread(fixture.driver);
  private final Agenda agenda = new Agenda();
  private final List<String> ran = new ArrayList<>();

  @AfterEach
  void close() {
    fixture.close();
  }

  @Test
  void theTwoQueuesTakeTurns() {
    List.of("a", "b", "c").forEach(name -> agenda.defer(task(name)));
    List.of("1", "2").forEach(name -> agenda.deferInOrder(task(name)));

    runAll(one);

    assertThat(ran).containsExactly("a", "1", "b", "2", "c");
  }

  @Test
  void anExclusiveTaskHoldsUpOrderedOnesUntilItsOwnThreadLetsGo() {
    agenda.deferExclusively(() -> task("handler"));
    agenda.deferExclusively(() -> task("next handler"));
    runAll(one);
    agenda.defer(task("continuation"));

    assertThat(agenda.release(other)).isFalse();
    runAll(other);
    assertThat(ran).containsExactly("handler", "continuation");
    assertThat(agenda.hasWork()).isFalse();

    assertThat(agenda.release(one)).isTrue();
    runAll(other);
    assertThat(ran).endsWith("next handler");
  }

  @Test
  void aClosingWorkerDropsOnlyOrderedTasks() {
    agenda.deferExclusively(() -> task("handler"));
    agenda.defer(task("release"));

    agenda.dropOrdered();
    runAll(one);

    assertThat(ran).containsExactly("release");
  }

  @Test
  void aFutureEndsEvenIfItsExecutorRefuses() {
    EventPromise<String> promise = fixture.promise();
    promise.resolve("done");

    agenda.deferDelivery(
        promise,
        _ -> {
          throw new IllegalStateException("shut down");
        });
    runAll(one);

    assertThat(promise).isCompletedWithValue("done");
  }

  private Runnable task(String name) {
    return () -> ran.add(name);
  }

  private void runAll(ProgressThread runner) {
    for (Runnable task = agenda.next(runner); task != null; task = agenda.next(runner)) {
      task.run();
    }
  }
}
