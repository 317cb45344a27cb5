package dev.ucxjava.overload;

import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Flow;

/** A subscriber that asks for so many items, and tells of the first or of its end. */
final class Collector<T> implements Flow.Subscriber<T> {
  final CompletableFuture<T> first = new CompletableFuture<>();

  private final long demand;

  Collector(long demand) {
    this.demand = demand;
  }

  @Override
  public void onSubscribe(Flow.Subscription subscription) {
    if (demand > 0) {
      subscription.request(demand);
    }
  }

  @Override
  public void onNext(T item) {
    first.complete(item);
  }

  @Override
  public void onError(Throwable failure) {
    first.completeExceptionally(failure);
  }

  @Override
  public void onComplete() {
    first.cancel(false);
  }
}
