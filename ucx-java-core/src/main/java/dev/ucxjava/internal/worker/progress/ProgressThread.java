package dev.ucxjava.internal.worker.progress;

import dev.ucxjava.UcxException;
import dev.ucxjava.internal.engine.Engine;
import dev.ucxjava.internal.engine.Sleep;
import dev.ucxjava.internal.log.Log;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;

/**
 * Drives whatever nobody waits on, and runs the user's callbacks. If one of them blocks, a new
 * thread takes over and this one ends when the callback returns.
 */
final class ProgressThread implements Runnable {
  private static final long SHORTEST_NAP_NANOS = Sleep.SHORTEST_NAP.toNanos();
  private static final long LONGEST_NAP_NANOS = 1_000_000;
  private static final long END_WAIT_MILLIS = 1000;

  /** A long queue of tasks must not keep the engine from its heartbeats. */
  private static final int TASKS_PER_STEP = 16;

  /** Odd while user code runs; the watchdog looks for a value that stays. */
  final AtomicLong taskSequence = new AtomicLong();

  final Thread thread;
  final Nesting nesting = new Nesting();

  /** Whether the running task has waited for one of our futures, which is no fault. */
  volatile boolean waitsForUs;

  /** The limit of its present sleep, or a tick. The watchdog need look no more often. */
  volatile long sleepNanos = Engine.TICK_NANOS;

  private final Driver driver;
  private final Engine engine;
  private final Sleep sleep;
  private final CompletableFuture<@Nullable Void> started = new CompletableFuture<>();
  private volatile boolean first;
  private boolean ended;
  private boolean ranTask;
  private int tasksSinceStep;
  private int seenCallerSteps;

  ProgressThread(Driver driver) {
    this.driver = driver;
    this.engine = driver.engine;
    this.sleep = engine.newSleep(Duration.ofNanos(LONGEST_NAP_NANOS));
    this.thread = driver.threading.threadFactory().newThread(this);
    if (thread == null || thread.isVirtual()) {
      throw new IllegalArgumentException(
          "the thread factory must make platform threads, as a progress thread sleeps in native code");
    }
  }

  void startFirst() {
    first = true;
    thread.start();
    try {
      if (driver.threading.onStart() != null) {
        started.join();
      }
    } catch (CompletionException e) {
      Throwable cause = e.getCause() == null ? e : e.getCause();
      throw new UcxException("the worker's start hook failed: " + cause, cause);
    }
  }

  @Override
  public void run() {
    if (!runStartHook()) {
      return;
    }
    long lastWork = System.nanoTime();
    long lastTask = lastWork - LONGEST_NAP_NANOS;
    boolean slept = false;
    while (isCurrent()) {
      try {
        ranTask = false;
        // A sleep begins with a step, which is all that an idle tick needs.
        boolean worked = !slept && turns();
        slept = false;
        long now = System.nanoTime();
        lastWork = worked ? now : lastWork;
        lastTask = ranTask ? now : lastTask;
        if (callersStepped() && now - lastTask > SHORTEST_NAP_NANOS) {
          standBy();
          lastWork = System.nanoTime();
        } else if (now - lastWork >= driver.patience(false)) {
          slept = !sleep();
          lastWork = slept ? lastWork : System.nanoTime();
        } else if (!worked) {
          Thread.yield();
        }
      } catch (Throwable e) {
        report(e);
        LockSupport.parkNanos(Engine.TICK_NANOS);
      }
    }
    leave();
  }

  /**
   * Wakes it from the kinds of rest named. It enters each under the lock, having seen no work, so
   * whoever adds work under the lock and calls this afterwards cannot be missed.
   */
  void rouse(boolean fromSleep, boolean fromStandBy) {
    sleep.rouse(fromSleep, fromStandBy);
  }

  void noteWaitIfCurrent() {
    if (thread.equals(Thread.currentThread())) {
      waitsForUs = true;
    }
  }

  /** Hands the role on if the caller, who is about to block, is this thread. */
  void relieveIfCurrent() {
    if (thread.equals(Thread.currentThread())) {
      waitsForUs = true;
      driver.watchdog.relieve(this);
    }
  }

  void awaitEnd() throws InterruptedException {
    if (!thread.equals(Thread.currentThread())) {
      thread.join(END_WAIT_MILLIS);
    }
  }

  /** Never throws, as the failure may be that the heap is full. */
  static void report(Throwable failure) {
    try {
      Log.error("The worker's progress failed, and goes on", failure);
    } catch (RuntimeException | Error expected) {
      // If it lasts, a later turn reports it.
    }
  }

  private boolean runStartHook() {
    Runnable hook = driver.threading.onStart();
    try {
      if (hook != null) {
        hook.run();
      }
      started.complete(null);
    } catch (Throwable e) {
      started.completeExceptionally(e);
      if (first) {
        return false;
      }
      Log.error("The start hook failed on a stand-in for the progress thread", e);
    }
    return true;
  }

  private boolean isCurrent() {
    return !ended && equals(driver.progress);
  }

  private boolean turns() {
    boolean worked = false;
    for (int i = 0; i < Driver.TURNS_PER_LOOK && isCurrent(); i++) {
      worked |= turn();
    }
    return worked;
  }

  private boolean turn() {
    if (!driver.lock.tryLockIfUnwanted()) {
      Thread.onSpinWait();
      return false;
    }
    boolean worked = false;
    Promise<?> promise;
    Runnable task = null;
    try {
      driver.agenda.release(this);
      boolean busy = driver.hasWork();
      if (!busy || ++tasksSinceStep >= TASKS_PER_STEP) {
        tasksSinceStep = 0;
        if (busy) {
          engine.expectDelay();
        }
        worked = engine.step();
      }
      promise = driver.nextSettled(null);
      if (promise == null && isCurrent()) {
        task = driver.agenda.next(this);
        ended = task == null && driver.finished();
      }
    } finally {
      driver.lock.unlock();
    }
    if (promise == null && task == null) {
      return worked;
    }
    runWatched(promise, task);
    return true;
  }

  /** A promise is watched too: a continuation may have been attached since it was looked at. */
  private void runWatched(@Nullable Promise<?> promise, @Nullable Runnable task) {
    nesting.stackHasUnwound();
    taskSequence.setRelease(taskSequence.getPlain() + 1);
    try {
      if (promise != null) {
        promise.deliverOrRetry();
      } else if (task != null) {
        ranTask = true;
        task.run();
      }
    } catch (OutOfMemoryError e) {
      throw e;
    } catch (Throwable e) {
      Log.warn("A callback threw", e);
    } finally {
      taskSequence.setRelease(taskSequence.getPlain() + 1);
      if (waitsForUs) {
        waitsForUs = false;
      }
    }
  }

  private boolean callersStepped() {
    int steps = driver.callerSteps;
    // One step of a large transfer can outlast a nap.
    boolean stepped = steps != seenCallerSteps || steps % 2 != 0;
    seenCallerSteps = steps;
    return stepped;
  }

  /** Leaves the engine to the waiters for as long as they keep stepping it. */
  private void standBy() {
    driver.lock.lock();
    try {
      driver.agenda.release(this);
      if (driver.isStopping() || driver.hasWork()) {
        return;
      }
      sleep.prepareToNap();
    } finally {
      driver.lock.unlock();
    }
    boolean napping;
    do {
      clearInterrupt();
      napping = sleep.nap(Long.MAX_VALUE);
    } while (callersStepped() && napping);
    sleep.endNaps();
  }

  /**
   * Sleeps until a peer, a caller or the next tick wakes it. Returns whether it found work first.
   */
  private boolean sleep() {
    driver.lock.lock();
    try {
      driver.agenda.release(this);
      if (driver.isStopping() || driver.hasWork() || engine.step()) {
        return true;
      }
      var _ = sleep.prepare();
      sleepNanos = engine.sleepNanos();
    } finally {
      driver.lock.unlock();
    }
    clearInterrupt();
    sleep.rest(sleepNanos);
    sleepNanos = Engine.TICK_NANOS;
    return false;
  }

  /** A callback may have left the flag set, and parking would then return at once for ever. */
  private static void clearInterrupt() {
    Thread.interrupted();
  }

  private void leave() {
    driver.lock();
    try {
      driver.agenda.release(this);
    } finally {
      driver.unlock();
    }
    driver.watchdog.threadEnded();
  }
}
