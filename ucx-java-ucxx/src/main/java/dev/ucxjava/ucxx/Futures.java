package dev.ucxjava.ucxx;

import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** What {@link CompletableFuture} leaves to its users. */
final class Futures {
  private Futures() {}

  static Throwable causeOf(Throwable failure) {
    return failure instanceof CompletionException && failure.getCause() != null
        ? failure.getCause()
        : failure;
  }

  /** Ends when all have, and fails if any did. */
  static CompletableFuture<@Nullable Void> all(List<? extends CompletableFuture<?>> futures) {
    return CompletableFuture.allOf(futures.toArray(CompletableFuture<?>[]::new))
        .<@Nullable Void>thenApply(_ -> null);
  }

  /** Runs the action when the future has ended, with its unwrapped failure or null. */
  static void onEnd(CompletableFuture<?> future, Consumer<@Nullable Throwable> action) {
    var _ =
        future.whenComplete((_, thrown) -> action.accept(thrown == null ? null : causeOf(thrown)));
  }

  /** Fails that very future with a {@code TimeoutException} unless it ends in time. */
  static <T extends @Nullable Object> CompletableFuture<T> within(
      Duration limit, CompletableFuture<T> future) {
    unlessEndedWithin(limit, future, () -> future.completeExceptionally(new TimeoutException()));
    return future;
  }

  /**
   * Runs the action on a thread of its own. The JDK's timeouts share one thread, on which a user's
   * continuation may be waiting for a close that needs this one.
   */
  static void unlessEndedWithin(Duration limit, CompletableFuture<?> future, Runnable action) {
    CountDownLatch ended = new CountDownLatch(1);
    onEnd(future, _ -> ended.countDown());
    Thread.ofVirtual()
        .name("ucx-python-timer")
        .start(
            () -> {
              try {
                if (!ended.await(TimeUnit.NANOSECONDS.convert(limit), TimeUnit.NANOSECONDS)) {
                  action.run();
                }
              } catch (InterruptedException e) {
                Thread.currentThread().interrupt();
              }
            });
  }

  /** Gives what the starter throws as a failed future. */
  static <T extends @Nullable Object> CompletableFuture<T> attempt(
      Supplier<CompletableFuture<T>> starter) {
    try {
      return starter.get();
    } catch (RuntimeException | Error e) {
      return CompletableFuture.failedFuture(e);
    }
  }

  /** Waits for a close, whose failure must not turn a try-with-resources into a second one. */
  static void awaitQuietly(CompletableFuture<?> closed) {
    closed.handle((_, _) -> true).join();
  }

  /** Collects the results in order. If any fails, the others' go to {@code discard}. */
  static <T> CompletableFuture<List<T>> allOrNone(
      List<CompletableFuture<T>> futures, Consumer<T> discard) {
    return all(futures)
        .whenComplete(
            (_, failure) -> {
              if (failure != null) {
                futures.stream()
                    .filter(each -> !each.isCompletedExceptionally())
                    .forEach(each -> discard.accept(each.join()));
              }
            })
        .thenApply(_ -> futures.stream().map(CompletableFuture::join).toList());
  }
}
