package dev.ucxjava.internal.worker.progress;

import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.ForkJoinPool;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * A future that the engine settles under the worker's lock, and that is delivered, with whatever
 * was attached to it, once the lock is released. Completing it by hand withdraws it first.
 */
public abstract class Promise<T extends @Nullable Object> extends DrivenFuture<T> {
  private static final VarHandle WAITER = waiterHandle();

  /**
   * The first thread to park on it. The JDK would count a waiter as a dependent, and any thread may
   * deliver only a promise that has none.
   */
  private volatile @Nullable Thread waiter;

  /** The next in its worker's {@link SettledQueue}. */
  @Nullable Promise<?> nextSettled;

  protected Promise(Driver driver) {
    super(driver, null);
  }

  @Override
  public final boolean cancel(boolean mayInterruptIfRunning) {
    return (withdrawn() && wakeAfter(super.cancel(mayInterruptIfRunning))) || isCancelled();
  }

  @Override
  public final boolean complete(T value) {
    return withdrawn() && wakeAfter(super.complete(value));
  }

  @Override
  public final boolean completeExceptionally(Throwable failure) {
    Objects.requireNonNull(failure, "failure");
    return withdrawn() && wakeAfter(super.completeExceptionally(failure));
  }

  /** The JDK's would complete it behind our back, and leave the operation posted. */
  @Override
  public final CompletableFuture<T> completeAsync(
      Supplier<? extends T> supplier, Executor executor) {
    executor.execute(
        () -> {
          try {
            complete(supplier.get());
          } catch (Throwable e) {
            completeExceptionally(e);
          }
        });
    return this;
  }

  /** Completes it with what the engine left in it. Called without the lock. */
  public abstract void deliver();

  /** Delivers it, or queues it again if the heap has no room for its result. */
  final void deliverOrRetry() {
    try {
      deliver();
    } catch (OutOfMemoryError e) {
      if (!isDone()) {
        driver.lock();
        driver.settled(this);
        driver.unlock();
      }
      throw e;
    }
  }

  /** Stops what would settle it, and returns false if it is too late. Called under the lock. */
  protected abstract boolean withdraw();

  /** Whether {@link #deliver()} may run code of the user's. */
  protected boolean runsUserCode() {
    return getNumberOfDependents() > 0;
  }

  protected final void succeed(T value) {
    wake();
    wakeAfter(super.complete(value));
  }

  protected final void fail(Throwable failure) {
    wake();
    wakeAfter(super.completeExceptionally(failure));
  }

  @Override
  final void park(boolean interruptible, long nanos) {
    Thread thread = Thread.currentThread();
    if (nanos > 0 && WAITER.compareAndSet(this, null, thread)) {
      try {
        ForkJoinPool.managedBlock(new Parking(thread, interruptible, nanos));
      } catch (InterruptedException e) {
        thread.interrupt();
      } finally {
        WAITER.compareAndSet(this, thread, null);
      }
    }
  }

  private boolean withdrawn() {
    if (isDone()) {
      return false;
    }
    boolean withdrawn;
    driver.lock();
    try {
      withdrawn = withdraw();
    } finally {
      driver.unlock();
    }
    if (withdrawn) {
      wake();
    }
    return withdrawn;
  }

  /** Done both before completing, as a continuation may block, and after, for a late waiter. */
  private void wake() {
    if (waiter != null) {
      LockSupport.unpark((Thread) WAITER.getAndSet(this, null));
    }
  }

  private boolean wakeAfter(boolean completed) {
    wake();
    return completed;
  }

  private static VarHandle waiterHandle() {
    try {
      return MethodHandles.lookup().findVarHandle(Promise.class, "waiter", Thread.class);
    } catch (ReflectiveOperationException e) {
      throw new LinkageError("waiter", e);
    }
  }

  private final class Parking implements ForkJoinPool.ManagedBlocker {
    private final Thread thread;
    private final boolean interruptible;
    private final long nanos;
    private final long start = System.nanoTime();

    Parking(Thread thread, boolean interruptible, long nanos) {
      this.thread = thread;
      this.interruptible = interruptible;
      this.nanos = nanos;
    }

    @Override
    public boolean isReleasable() {
      return isDone() || !thread.equals(waiter) || (interruptible && thread.isInterrupted());
    }

    @Override
    public boolean block() {
      boolean interrupted = false;
      for (long left = nanos;
          left > 0 && !isReleasable();
          left = nanos - (System.nanoTime() - start)) {
        LockSupport.parkNanos(Promise.this, left);
        interrupted |= !interruptible && Thread.interrupted();
      }
      if (interrupted) {
        thread.interrupt();
      }
      return true;
    }
  }
}
