package dev.ucxjava.spark;

import java.util.ArrayDeque;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Lets only so many asynchronous operations run at once, in order of arrival. For any thread. */
final class Throttle {
  private final ArrayDeque<Runnable> waiting = new ArrayDeque<>();
  private int free;

  /** One thread starts operations at a time, or those that end at once would deepen its stack. */
  private boolean starting;

  Throttle(int most) {
    free = most;
  }

  /** Starts the operation now or in its turn. If starting throws, the result fails with that. */
  <T extends @Nullable Object> CompletableFuture<T> submit(
      Supplier<CompletableFuture<T>> operation) {
    CompletableFuture<Boolean> turn = new CompletableFuture<>();
    CompletableFuture<T> result =
        turn.thenCompose(_ -> operation.get()).whenComplete((_, _) -> ended());
    synchronized (this) {
      waiting.add(() -> turn.complete(true));
    }
    startWaiting();
    return result;
  }

  private void ended() {
    synchronized (this) {
      free++;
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
    if (free == 0 || waiting.isEmpty()) {
      starting = false;
      return null;
    }
    free--;
    return waiting.remove();
  }
}
