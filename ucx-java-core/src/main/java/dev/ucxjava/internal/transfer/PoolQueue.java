package dev.ucxjava.internal.transfer;

import dev.ucxjava.internal.collections.Chain;
import dev.ucxjava.internal.memory.BufferPool;

/**
 * What waits for room in the pool, which other threads make. For the thread that has the engine.
 */
public final class PoolQueue {
  /** It leaves its line by unlinking its node. */
  public interface Waiter {
    /** Goes on and leaves the line if there is room, and otherwise returns false. */
    boolean proceed();
  }

  private final BufferPool pool;
  private final Runnable watcher;
  private final Chain<Waiter> shortReceives = new Chain<>();
  private final Chain<Waiter> longReceives = new Chain<>();
  private final Chain<Waiter> copies = new Chain<>();
  private volatile boolean stirred;

  /** {@code wake} ends the engine's sleep, from any thread. */
  PoolQueue(BufferPool pool, Runnable wake) {
    this.pool = pool;
    this.watcher =
        () -> {
          stirred = true;
          wake.run();
        };
  }

  /** Whether a receive of that size would pass nobody who was there first. */
  public boolean isOpenTo(long size) {
    return lineOf(size).isEmpty();
  }

  public void addReceive(Chain.Node<Waiter> waiter, long size) {
    lineOf(size).add(waiter);
    stirred = true;
  }

  /** Whether {@link #advance()} has something to look at. */
  public boolean isStirred() {
    return stirred;
  }

  /** Has the next step look again, as one who has left may have stood in another's way. */
  public void stir() {
    if (!isEmpty()) {
      stirred = true;
    }
  }

  /** Lets those go on for whom there is room. */
  public void advance() {
    stirred = false;
    if (!isEmpty()) {
      // Before the looks, so that a block that comes back between the two is not missed.
      pool.watch(watcher);
      advance(copies);
      advance(shortReceives);
      advance(longReceives);
    }
  }

  public void close() {
    pool.unwatch(watcher);
  }

  void addCopy(Chain.Node<Waiter> waiter) {
    copies.add(waiter);
    stirred = true;
  }

  private static void advance(Chain<Waiter> line) {
    Waiter first = line.first();
    while (first != null && first.proceed()) {
      first = line.first();
    }
  }

  public boolean isEmpty() {
    return shortReceives.isEmpty() && longReceives.isEmpty() && copies.isEmpty();
  }

  private Chain<Waiter> lineOf(long size) {
    return size < BufferPool.SHORT ? shortReceives : longReceives;
  }
}
