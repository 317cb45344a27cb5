package dev.ucxjava.spark;

import java.util.ArrayDeque;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Runs asynchronous operations in order of arrival, up to a total weight at once. For any thread.
 */
final class Throttle {
  private record Turn(long weight, Runnable start) {}

  private final ArrayDeque<Turn> waiting = new ArrayDeque<>();
  private final long most;
  private long running;

  /** One thread starts operations at a time, or those that end at once would deepen its stack. */
  private boolean starting;

  Throttle(long most) {
    this.most = most;
  }

  /** As the other, with a weight of 1. */
  <T extends @Nullable Object> CompletableFuture<T> submit(
      Supplier<CompletableFuture<T>> operation) {
    return submit(1, operation);
  }

  /**
   * Starts the operation now or in its turn, and alone if it is too heavy. If starting throws, the
   * result fails with that.
   */
  <T extends @Nullable Object> CompletableFuture<T> submit(
      long weight, Supplier<CompletableFuture<T>> operation) {
    CompletableFuture<Boolean> turn = new CompletableFuture<>();
    CompletableFuture<T> result =
        turn.thenCompose(_ -> operation.get()).whenComplete((_, _) -> ended(weight));
    synchronized (this) {
      waiting.add(new Turn(weight, () -> turn.complete(true)));
    }
    startWaiting();
    return result;
  }

  private void ended(long weight) {
    synchronized (this) {
      running -= weight;
    }
    startWaiting();
  }

  private void startWaiting() {
    synchronized (this) {
      if (starting) {
        return;
      }
      starting = true;
    }
    for (Runnable start = next(); start != null; start = next()) {
      start.run();
    }
  }

  private synchronized @Nullable Runnable next() {
    Turn next = waiting.peek();
    if (next == null || (running > 0 && running + next.weight() > most)) {
      starting = false;
      return null;
    }
    running += next.weight();
    return waiting.remove().start();
  }
}
