package dev.ucxjava.ucxx;

import java.util.Objects;
import java.util.concurrent.CompletableFuture;

/**
 * The future of a receive. As with a worker's own, ending it by hand withdraws the receive, and has
 * no effect once a message has matched.
 */
abstract class Receipt<T> extends CompletableFuture<T> {
  /** Takes the receive back, and returns false if it is too late. */
  abstract boolean withdraw();

  /** Ends as the outcome does. */
  final void follow(CompletableFuture<T> outcome) {
    Futures.onEnd(
        outcome,
        failure -> {
          if (failure == null) {
            super.complete(outcome.join());
          } else {
            super.completeExceptionally(failure);
          }
        });
  }

  @Override
  public final boolean cancel(boolean mayInterruptIfRunning) {
    return (withdraw() && super.cancel(mayInterruptIfRunning)) || isCancelled();
  }

  @Override
  public final boolean complete(T value) {
    return withdraw() && super.complete(value);
  }

  @Override
  public final boolean completeExceptionally(Throwable failure) {
    Objects.requireNonNull(failure, "failure");
    return withdraw() && super.completeExceptionally(failure);
  }
}
