package dev.ucxjava.internal.worker.progress;

import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import org.jspecify.annotations.Nullable;

/** A future whose waiters drive the worker themselves before they park, as do its stages'. */
class DrivenFuture<T extends @Nullable Object> extends CompletableFuture<T> {
  /** The worker that completes it. */
  protected final Driver driver;

  /**
   * What a future has in common with its stages, if it has any. A reference to the future itself
   * would let a stage that has timed out keep a pooled result from the collector.
   */
  private @Nullable Object family;

  DrivenFuture(Driver driver, @Nullable Object family) {
    this.driver = driver;
    this.family = family;
  }

  @Override
  public final T join() {
    if (!isDone() && !driver.waiters.drive(this, Long.MAX_VALUE)) {
      park(false, Long.MAX_VALUE);
    }
    return super.join();
  }

  @Override
  public final T get() throws InterruptedException, ExecutionException {
    if (!isDone() && !driver.waiters.drive(this, Long.MAX_VALUE)) {
      park(true, Long.MAX_VALUE);
    }
    return super.get();
  }

  @Override
  public final T get(long timeout, TimeUnit unit)
      throws InterruptedException, ExecutionException, TimeoutException {
    long nanos = unit.toNanos(timeout);
    if (!isDone()) {
      long start = System.nanoTime();
      if (!driver.waiters.drive(this, nanos)) {
        park(true, nanos - (System.nanoTime() - start));
      }
      nanos -= System.nanoTime() - start;
    }
    return super.get(nanos, TimeUnit.NANOSECONDS);
  }

  @Override
  public final <U extends @Nullable Object> CompletableFuture<U> newIncompleteFuture() {
    if (isDone()) {
      driver.nesting().stageRunsInline();
    } else {
      driver.continuationAttached();
    }
    // If two threads race here, the progress thread runs what a waiter could have run.
    if (family == null) {
      family = new Object();
    }
    return new DrivenFuture<>(driver, family);
  }

  @Override
  public final void obtrudeValue(T value) {
    throw obtrusion();
  }

  @Override
  public final void obtrudeException(Throwable failure) {
    throw obtrusion();
  }

  /** Whoever waits for one of a family may run the continuations of all. */
  final Object family() {
    return family == null ? this : family;
  }

  /** Waits in a way of the subclass's own; what is left of the wait falls to the JDK's. */
  void park(boolean interruptible, long nanos) {}

  private static UnsupportedOperationException obtrusion() {
    return new UnsupportedOperationException("the result of a worker's future cannot be replaced");
  }
}
