package dev.ucxjava.internal.worker.progress;

import java.util.concurrent.atomic.AtomicInteger;

/** Decides for how long a thread that waits for a future steps the engine before it parks. */
final class Waiters {
  private static final int MOST_SPINNERS =
      Math.max(1, Runtime.getRuntime().availableProcessors() / 2);

  private static final int YIELDS_IN_A_CROWD = 16;

  /** About what it costs a platform thread to give its core up and get it back. */
  private static final long SWITCH_NANOS = 3000;

  private final Driver driver;
  private final AtomicInteger spinners = new AtomicInteger();

  /** A hint, whose races do no harm. */
  private int transfersAtLastPark;

  Waiters(Driver driver) {
    this.driver = driver;
  }

  /**
   * Steps the engine until the future is done, and returns false if the caller should park instead;
   * the progress thread has then taken over.
   */
  boolean drive(DrivenFuture<?> future, long timeoutNanos) {
    if (spinners.get() < MOST_SPINNERS ? glance(future) : glanceInACrowd(future)) {
      return true;
    }
    driver.progress.noteWaitIfCurrent();
    try {
      boolean crowded = spinners.incrementAndGet() > MOST_SPINNERS;
      if (crowded ? giveWay(future, timeoutNanos) : spin(future, timeoutNanos)) {
        return true;
      }
    } finally {
      spinners.decrementAndGet();
    }
    transfersAtLastPark = driver.engine.transfersStarted();
    driver.progress.relieveIfCurrent();
    if (spinners.get() == 0) {
      driver.progress.rouse(false, true);
    }
    return false;
  }

  private boolean glance(DrivenFuture<?> future) {
    Object family = future.family();
    for (int turn = 0; turn < Driver.TURNS_PER_LOOK; turn++) {
      driver.turn(family);
      if (future.isDone()) {
        return true;
      }
    }
    return false;
  }

  /** The answer may need this very core, so it is kept no longer than giving it up would take. */
  private boolean glanceInACrowd(DrivenFuture<?> future) {
    long limit =
        Thread.currentThread().isVirtual()
            ? 0
            : Math.min(SWITCH_NANOS, driver.threading.spinNanos());
    long start = System.nanoTime();
    do {
      driver.turn(future.family());
    } while (!future.isDone() && System.nanoTime() - start < limit);
    return future.isDone();
  }

  private boolean spin(DrivenFuture<?> future, long timeoutNanos) {
    Object family = future.family();
    long start = System.nanoTime();
    long lastWork = start;
    // The peer needs about as long again to take a large message in, before it can answer.
    boolean afterTransfer = driver.engine.transfersStarted() != transfersAtLastPark;
    for (long now = start;
        now - start < timeoutNanos && now - lastWork < driver.patience(afterTransfer); ) {
      if (Thread.currentThread().isInterrupted() || driver.isStopping()) {
        return false;
      }
      // The peer, or whoever holds the lock, may be waiting for this very core.
      Thread.yield();
      boolean worked = false;
      for (int turn = 0; turn < Driver.TURNS_PER_LOOK; turn++) {
        worked |= driver.turn(family);
        if (future.isDone()) {
          return true;
        }
      }
      now = System.nanoTime();
      // Other people's traffic is no reason to keep this thread from parking.
      if (worked && driver.engine.expectsTransferToEnd()) {
        lastWork = now;
      }
    }
    return false;
  }

  /** Lets other threads run a few times, one of which may answer. That is cheaper than parking. */
  private boolean giveWay(DrivenFuture<?> future, long timeoutNanos) {
    long start = System.nanoTime();
    long limit = Math.min(timeoutNanos, driver.threading.spinNanos());
    for (int i = 0;
        i < YIELDS_IN_A_CROWD && !future.isDone() && System.nanoTime() - start < limit;
        i++) {
      Thread.yield();
      if (!future.isDone()) {
        driver.turn(future.family());
      }
    }
    return future.isDone();
  }
}
