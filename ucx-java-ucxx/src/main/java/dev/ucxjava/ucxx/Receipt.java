package dev.ucxjava.ucxx;

import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/**
 * The future of a receive. As with a worker's own, ending it by hand withdraws the receive, and has
 * no effect once a message has matched.
 */
abstract class Receipt<T> extends CompletableFuture<T> {
  private final CompletableFuture<@Nullable Void> received = new CompletableFuture<>();

  /** Runs the action if it succeeds by a message, and not by hand. */
  final Receipt<T> onReceived(Runnable action) {
    var _ = received.thenRun(action);
    return this;
  }

  /** Takes the receive back, and returns false if it is too late. */
  abstract boolean withdraw();

  /** Ends as the outcome does. */
  final void follow(CompletableFuture<T> outcome) {
    Futures.onEnd(
        outcome,
        failure -> {
          if (failure == null) {
            received.complete(null);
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
