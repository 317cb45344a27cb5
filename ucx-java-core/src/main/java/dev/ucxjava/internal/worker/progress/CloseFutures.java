package dev.ucxjava.internal.worker.progress;

import dev.ucxjava.UcxException;
import java.util.HashSet;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import org.jspecify.annotations.Nullable;

/** The futures that wait for something to be closed. Guarded by the worker's lock. */
public final class CloseFutures {
  private final Driver driver;
  private final Set<EventPromise<@Nullable Void>> waiting = new HashSet<>();
  private boolean over;
  private @Nullable UcxException failure;

  public CloseFutures(Driver driver) {
    this.driver = driver;
  }

  /** Waits for a close, whose failure must not turn a try-with-resources into a second one. */
  public static void awaitQuietly(CompletableFuture<?> closed) {
    try {
      closed.join();
    } catch (CompletionException expected) {
      // The future tells whoever wants to know.
    }
  }

  /** A future of the caller's own. Called without the lock. */
  public CompletableFuture<@Nullable Void> future() {
    EventPromise<@Nullable Void> promise = new EventPromise<>(driver);
    promise.onWithdrawn(() -> waiting.remove(promise));
    if (driver.locked(() -> !over && waiting.add(promise))) {
      return promise;
    }
    return failure == null ? driver.done() : CompletableFuture.failedFuture(failure);
  }

  /** Ends it, unless that has happened. Called under the lock. */
  public void settle(@Nullable UcxException failure) {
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
