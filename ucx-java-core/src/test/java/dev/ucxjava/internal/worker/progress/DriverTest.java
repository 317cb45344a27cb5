package dev.ucxjava.internal.worker.progress;

import static dev.ucxjava.testing.Waits.await;
import static org.assertj.core.api.Assertions.assertThat;

import dev.ucxjava.testing.Waits;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executors;
import java.util.concurrent.ThreadFactory;
import java.util.function.BooleanSupplier;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

/** Who runs what a worker settles. */
class DriverTest {
  private final TestDriver fixture = new TestDriver();
  private final Driver driver = fixture.driver;

  @AfterEach
  void close() {
    fixture.close();
  }

  @Test
  void aWaiterRunsItsOwnContinuationsAndLeavesAStrangersToTheProgressThread() {
    EventPromise<String> strangers = fixture.promise();
    EventPromise<String> own = fixture.promise();
    CompletableFuture<String> strangersThread = strangers.thenApply(_ -> threadName());
    CompletableFuture<String> ownThread = own.thenApply(_ -> threadName());
    driver.runLocked(() -> List.of(strangers, own).forEach(promise -> promise.resolve("")));

    assertThat(await(ownThread)).isEqualTo(threadName());
    assertThat(strangersThread).isNotDone();

    driver.start();
    Waits.until("the progress thread has delivered it", strangersThread::isDone);
    assertThat(strangersThread).isCompletedWithValue("progress-1");
  }

  @Test
  void aCompletionExecutorGetsEvenAWaitersContinuations() {
    try (var executor = Executors.newSingleThreadExecutor(task -> new Thread(task, "chosen"));
        var chosen = new TestDriver(executor)) {
      chosen.driver.start();
      EventPromise<String> promise = chosen.promise();
      CompletableFuture<String> thread = promise.thenApply(_ -> threadName());

      chosen.driver.runLocked(() -> promise.resolve(""));

      Waits.until("it has been delivered", thread::isDone);
      assertThat(thread).isCompletedWithValue("chosen");
    }
  }

  @Test
  void aBlockedTaskIsRelievedByANewThread() {
    driver.start();
    CompletableFuture<Void> letGo = new CompletableFuture<>();
    CompletableFuture<String> later = new CompletableFuture<>();
    try {
      driver.runLocked(() -> driver.defer(() -> await(letGo)));
      driver.runLocked(() -> driver.defer(() -> later.complete(threadName())));

      assertThat(await(later)).isEqualTo("progress-2");
    } finally {
      letGo.complete(null);
    }
  }

  @Test
  void aTaskThatThrowsDoesNotEndTheThread() {
    driver.start();
    CompletableFuture<Thread> thrower = new CompletableFuture<>();
    CompletableFuture<Void> later = new CompletableFuture<>();

    driver.runLocked(
        () -> {
          driver.defer(
              () -> {
                thrower.complete(Thread.currentThread());
                throw new IllegalStateException("thrown on purpose");
              });
          driver.defer(() -> later.complete(null));
        });

    await(later);
    assertThat(await(thrower).isAlive()).isTrue();
  }

  @Test
  void afterTheStopWhoeverCausesWorkDoesIt() {
    driver.start();
    driver.stop();
    Waits.until("the threads have left", () -> driver.locked(driver::finished));
    List<String> threads = new ArrayList<>();

    driver.runLocked(() -> driver.defer(() -> threads.add(threadName())));

    assertThat(threads).containsExactly(threadName());
  }

  @Test
  void inlineCompletionStopsOnlyDeepInContinuations() {
    Nesting nesting = new Nesting();
    IntStream.range(0, 1000).forEach(_ -> nesting.stageRunsInline());

    assertThat(inStages(100, nesting::hasRoom)).isFalse();
    assertThat(atDepth(500, nesting::hasRoom)).as("in a stack that is only deep").isTrue();
    assertThat(inStages(100, nesting::hasRoom)).as("with the count started anew").isTrue();
  }

  @Test
  void theLockExcludesBothWaitersAndPollers() {
    WorkerLock lock = new WorkerLock();
    int rounds = 50_000;
    int[] count = new int[1];
    Runnable waiter =
        () -> {
          for (int i = 0; i < rounds; i++) {
            lock.lock();
            count[0]++;
            lock.unlock();
          }
        };
    ThreadFactory threads = Thread.ofPlatform().factory();
    try (var executor = Executors.newThreadPerTaskExecutor(threads)) {
      IntStream.range(0, 4).forEach(_ -> executor.execute(waiter));
    }
    assertThat(count[0]).isEqualTo(4 * rounds);

    assertThat(lock.tryLockIfUnwanted()).isTrue();
    assertThat(lock.tryLockIfUnwanted()).isFalse();
  }

  private static boolean inStages(int stages, BooleanSupplier question) {
    return stages == 0
        ? question.getAsBoolean()
        : CompletableFuture.completedFuture(stages - 1)
            .thenApply(left -> inStages(left, question))
            .join();
  }

  private static boolean atDepth(int frames, BooleanSupplier question) {
    return frames == 0 ? question.getAsBoolean() : atDepth(frames - 1, question);
  }

  private static String threadName() {
    return Thread.currentThread().getName();
  }
}
