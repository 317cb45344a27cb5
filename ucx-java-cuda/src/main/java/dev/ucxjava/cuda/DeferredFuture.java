package dev.ucxjava.cuda;

import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * The future of an operation that starts later. Ending it by hand keeps the operation from
 * starting, and afterwards succeeds only if the operation can be cancelled.
 */
final class DeferredFuture<T extends @Nullable Object> extends CompletableFuture<T> {
  private final Object starting = new Object();
  private @Nullable CompletableFuture<T> operation;
  private boolean withdrawn;

  /** Starts the operation unless this has been withdrawn, and takes its result. */
  void start(Supplier<CompletableFuture<T>> starter) {
    CompletableFuture<T> started;
    synchronized (starting) {
      if (withdrawn) {
        return;
      }
      started = starter.get();
      operation = started;
    }
    var _ =
        started.whenComplete(
            (value, failure) -> {
              if (failure == null) {
                Thread.startVirtualThread(() -> super.complete(value));
              } else if (!started.isCancelled()) {
                fail(failure);
              }
            });
  }

  /**
   * Not on the caller's thread: a continuation that waited for its stream there would wait for
   * ever.
   */
  void fail(Throwable failure) {
    Thread.startVirtualThread(() -> super.completeExceptionally(failure));
  }

  @Override
  public boolean cancel(boolean mayInterruptIfRunning) {
    return (withdraw() && super.cancel(mayInterruptIfRunning)) || isCancelled();
  }

  @Override
  public boolean complete(T value) {
    return withdraw() && super.complete(value);
  }

  @Override
  public boolean completeExceptionally(Throwable failure) {
    return withdraw() && super.completeExceptionally(failure);
  }

  private boolean withdraw() {
    synchronized (starting) {
      withdrawn = operation == null || operation.cancel(false);
      return withdrawn;
    }
  }
}
