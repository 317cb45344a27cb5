package dev.ucxjava;

import dev.ucxjava.internal.progress.EventPromise;
import java.util.HashSet;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import org.jspecify.annotations.Nullable;

/** The end of something, for which any number of futures may wait. Guarded by the worker's lock. */
final class Ending {
  private final WorkerCore core;
  private final Set<EventPromise<@Nullable Void>> waiting = new HashSet<>();
  private boolean over;
  private @Nullable UcxException failure;

  Ending(WorkerCore core) {
    this.core = core;
  }

  /** Waits for a close, whose failure must not turn a try-with-resources into a second one. */
  static void awaitQuietly(CompletableFuture<?> closed) {
    try {
      closed.join();
    } catch (CompletionException expected) {
      // The future tells whoever wants to know.
    }
  }

  /** A future of the caller's own. Called without the lock. */
  CompletableFuture<@Nullable Void> future() {
    EventPromise<@Nullable Void> promise = new EventPromise<>(core.driver);
    promise.onWithdrawn(() -> waiting.remove(promise));
    if (core.locked(() -> !over && waiting.add(promise))) {
      return promise;
    }
    return failure == null ? core.driver.done() : CompletableFuture.failedFuture(failure);
  }

  /** Ends it, unless that has happened. Called under the lock. */
  void settle(@Nullable UcxException failure) {
    if (over) {
      return;
    }
    this.over = true;
    this.failure = failure;
    for (EventPromise<@Nullable Void> promise : waiting) {
      if (failure == null) {
        promise.resolve(null);
      } else {
        promise.reject(failure);
      }
    }
    waiting.clear();
  }
}
