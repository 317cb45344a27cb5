package dev.ucxjava.internal.worker.progress;

import java.util.ArrayDeque;
import java.util.concurrent.Executor;
import org.jspecify.annotations.Nullable;

/** The user code that waits for the progress thread. Guarded by the worker's lock. */
final class Agenda {
  /** A task in the ordered queue that others need not wait for. */
  private record Shared(Runnable task) implements Runnable {
    @Override
    public void run() {
      task.run();
    }
  }

  private final ArrayDeque<Runnable> unordered = new ArrayDeque<>();
  private final ArrayDeque<Runnable> ordered = new ArrayDeque<>();

  /** The thread whose exclusive task holds the ordered ones up. */
  private @Nullable ProgressThread exclusive;

  private boolean orderedTurn;

  void defer(Runnable task) {
    unordered.add(task);
  }

  void deferInOrder(Runnable task, boolean exclusive) {
    ordered.add(exclusive ? task : new Shared(task));
  }

  void deferDelivery(Promise<?> promise, @Nullable Executor executor) {
    if (executor == null) {
      defer(promise::deliver);
      return;
    }
    defer(
        () -> {
          try {
            executor.execute(promise::deliver);
          } catch (RuntimeException e) {
            // The future must end all the same.
            promise.deliver();
          }
        });
  }

  boolean hasWork() {
    return !unordered.isEmpty() || (exclusive == null && !ordered.isEmpty());
  }

  /** The next task for that thread. The two queues take turns, so that neither starves. */
  @Nullable Runnable next(@Nullable ProgressThread runner) {
    boolean mayOrder = exclusive == null && !ordered.isEmpty();
    if (!mayOrder || (!unordered.isEmpty() && !orderedTurn)) {
      orderedTurn = true;
      return unordered.poll();
    }
    orderedTurn = false;
    Runnable task = ordered.remove();
    if (!(task instanceof Shared)) {
      exclusive = runner;
    }
    return task;
  }

  /** Lets ordered tasks start again, if that thread was holding them up. Returns whether it was. */
  boolean release(ProgressThread runner) {
    if (!runner.equals(exclusive)) {
      return false;
    }
    exclusive = null;
    return true;
  }

  void dropOrdered() {
    ordered.clear();
  }
}
