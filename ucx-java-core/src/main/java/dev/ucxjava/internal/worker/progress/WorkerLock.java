package dev.ucxjava.internal.worker.progress;

import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.LockSupport;

/**
 * The lock around an engine. It is held for nanoseconds and taken for every message, so unlocking
 * is one plain store; nobody is queued or woken. It is not reentrant, and nothing blocks under it.
 */
final class WorkerLock {
  private static final int SPINS = 64;
  private static final int YIELDS = 16;
  private static final int MOST_SPINNING = 2;
  private static final long NAP_NANOS = 50_000;

  private final AtomicBoolean held = new AtomicBoolean();
  private final AtomicInteger contenders = new AtomicInteger();

  void lock() {
    if (!held.compareAndSet(false, true)) {
      contend();
    }
  }

  /** For those who poll, and who would otherwise starve the threads that have work to post. */
  boolean tryLockIfUnwanted() {
    return contenders.get() == 0 && !held.get() && held.compareAndSet(false, true);
  }

  void unlock() {
    held.setRelease(false);
  }

  private void contend() {
    for (int tries = 0; !spinFor(); tries++) {
      if (tries < YIELDS) {
        Thread.yield();
      } else {
        LockSupport.parkNanos(this, NAP_NANOS);
      }
    }
  }

  /** Only a contender that is running may hold the pollers back. */
  private boolean spinFor() {
    // More of them would only pass the lock, and the engine with it, from cache to cache.
    if (contenders.get() >= MOST_SPINNING) {
      return false;
    }
    contenders.incrementAndGet();
    try {
      for (int i = 0; i < SPINS; i++) {
        if (!held.get() && held.compareAndSet(false, true)) {
          return true;
        }
        Thread.onSpinWait();
      }
      return false;
    } finally {
      contenders.decrementAndGet();
    }
  }
}
