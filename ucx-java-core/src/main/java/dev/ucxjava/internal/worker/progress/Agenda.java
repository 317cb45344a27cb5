package dev.ucxjava.internal.worker.progress;

import java.util.LinkedList;
import java.util.Queue;
import java.util.concurrent.Executor;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** The user code that waits for the progress thread. Guarded by the worker's lock. */
@SuppressWarnings("JdkObsolete") // an ArrayDeque that fails to grow loses all that it holds
final class Agenda {
  private record Turn(Supplier<@Nullable Runnable> choice, boolean exclusive) {}

  private final Queue<Runnable> unordered = new LinkedList<>();
  private final Queue<Turn> ordered = new LinkedList<>();

  /** The thread whose exclusive task holds the ordered ones up. */
  private @Nullable ProgressThread exclusive;

  private boolean orderedTurn;

  void defer(Runnable task) {
    unordered.add(task);
  }

  void deferInOrder(Runnable task) {
    ordered.add(new Turn(() -> task, false));
  }

  void deferExclusively(Supplier<@Nullable Runnable> choice) {
    ordered.add(new Turn(choice, true));
  }

  void deferDelivery(Promise<?> promise, @Nullable Executor executor) {
    if (executor == null) {
      defer(promise::deliverOrRetry);
      return;
    }
    defer(
        () -> {
          try {
            executor.execute(promise::deliverOrRetry);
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
    Runnable task = ordered.element().choice().get();
    if (ordered.remove().exclusive()) {
      exclusive = runner;
    }
    return task == null ? () -> {} : task;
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
