package dev.ucxjava.internal.worker;

import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.Future;
import java.util.function.Consumer;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * A future whose {@link #thenCompose} passes a timeout or a cancel on, to this future and to the
 * stage that follows it. The JDK's would leave a request running, and its pooled reply with nobody.
 */
final class LinkedFuture<T> extends CompletableFuture<T> {
  /** Takes a result that came just too late. */
  private final Consumer<@Nullable Object> discard;

  LinkedFuture(Consumer<@Nullable Object> discard) {
    this.discard = discard;
  }

  @Override
  public <U extends @Nullable Object> CompletableFuture<U> thenCompose(
      Function<? super T, ? extends CompletionStage<U>> next) {
    CompletableFuture<U> whole = new CompletableFuture<>();
    var _ =
        super.thenCompose(value -> link(next.apply(value), whole))
            .whenComplete((result, failure) -> end(whole, result, failure));
    return cancelsOnFailure(whole, this);
  }

  private static <U extends @Nullable Object> CompletionStage<U> link(
      CompletionStage<U> stage, CompletableFuture<U> whole) {
    var _ = cancelsOnFailure(whole, stage.toCompletableFuture());
    return stage;
  }

  private static <U extends @Nullable Object> CompletableFuture<U> cancelsOnFailure(
      CompletableFuture<U> whole, Future<?> part) {
    var _ = whole.whenComplete((_, _) -> part.cancel(true));
    return whole;
  }

  private <U extends @Nullable Object> void end(
      CompletableFuture<U> whole, U result, @Nullable Throwable failure) {
    if (failure != null) {
      whole.completeExceptionally(failure);
    } else if (!whole.complete(result)) {
      discard.accept(result);
    }
  }
}
