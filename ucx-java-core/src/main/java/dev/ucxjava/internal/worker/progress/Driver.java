package dev.ucxjava.internal.worker.progress;

import dev.ucxjava.internal.connection.Operation;
import dev.ucxjava.internal.engine.Engine;
import dev.ucxjava.internal.log.Log;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Shares an engine among threads, and decides who runs what it settles.
 *
 * <p>A thread that waits for a future steps the engine itself, which spares it two hand-overs. It
 * delivers its own future and those with nothing attached. All other user code goes to the progress
 * thread, so that a waiter never runs, and is never stuck in, a stranger's continuation.
 */
public final class Driver {
  /** Turns between a waiter's looks at the clock; each look also yields the core. */
  static final int TURNS_PER_LOOK = 64;

  /** A transfer will soon end or be answered, and earns this many times the usual spin. */
  private static final int TRANSFER_PATIENCE = 10;

  /** Twice what a step brings in from shared memory, so that a backlog shrinks. */
  private static final int PASSES_PER_STEP = 32;

  final Engine engine;
  final Threading threading;
  final WorkerLock lock = new WorkerLock();
  final Agenda agenda = new Agenda();
  final Watchdog watchdog = new Watchdog(this);
  final Waiters waiters = new Waiters(this);

  /**
   * Counts the starts and ends of waiters' steps, and so is odd during one. It is written under the
   * lock, and read without it as a hint.
   */
  int callerSteps;

  /** Whether waiters have lately run their own continuations, so the thread need not be woken. */
  boolean stagesAreJoined;

  volatile ProgressThread progress;

  private final SettledQueue settled = new SettledQueue();
  private final Nesting callersNesting = new Nesting();

  private final CompletableFuture<@Nullable Void> done = new DrivenFuture<>(this, null);
  private volatile boolean stopping;
  private boolean abandoned;

  /** A hint, whose races do no harm. */
  private int passesSinceStep;

  public Driver(Engine engine, Threading threading) {
    this.engine = engine;
    this.threading = threading;
    this.progress = new ProgressThread(this);
    done.complete(null);
  }

  /** Starts the threads, and waits for the start hook, whose failure it throws. */
  public void start() {
    progress.startFirst();
    watchdog.start();
  }

  /** A future that is complete, for all operations that end within their call. */
  public CompletableFuture<@Nullable Void> done() {
    return done;
  }

  /** Whether an operation that is over may give its caller a complete future. */
  boolean mayCompleteInline() {
    return nesting().hasRoom();
  }

  /** Whether the stage is a future of this library's. */
  public static boolean isOwn(Object stage) {
    return stage instanceof DrivenFuture;
  }

  public void lock() {
    lock.lock();
  }

  /** Unlocks, and rouses the progress thread if the caller has left it something to do. */
  public void unlock() {
    if (abandoned) {
      unlockAndRunLeftovers();
    } else {
      unlock(engine.awaitsProgress(), hasWork());
    }
  }

  /** For calls off the data path, where a lambda costs nothing that matters. */
  public <T extends @Nullable Object> T locked(Supplier<T> action) {
    lock();
    try {
      return action.get();
    } finally {
      unlock();
    }
  }

  public void runLocked(Runnable action) {
    lock();
    try {
      action.run();
    } finally {
      unlock();
    }
  }

  /** Takes the lock to start an operation that has no result, and gives its future. */
  public CompletableFuture<@Nullable Void> start(Supplier<Operation> starter) {
    return locked(() -> futureOf(starter.get()));
  }

  /** The future of an operation that has no result. Called under the lock. */
  public CompletableFuture<@Nullable Void> futureOf(Operation operation) {
    if (mayCompleteInline() && operation.disposeIfDone()) {
      return done;
    }
    VoidFuture future = new VoidFuture(this);
    // Nobody else has the future yet, so no user code can run.
    return future.deliverIf(future.track(operation));
  }

  /**
   * A receive has found its message waiting, or a send has joined a batch. Such a caller never
   * waits, so it steps the engine now and then. The progress thread would otherwise fight it for
   * the lock, and pile up messages faster than it takes them.
   */
  public void passedWithoutWaiting() {
    if (++passesSinceStep >= PASSES_PER_STEP) {
      passesSinceStep = 0;
      turn(null);
    }
  }

  /** The progress thread has its own, as it knows when its stack has unwound. */
  Nesting nesting() {
    ProgressThread present = progress;
    return present.thread.equals(Thread.currentThread()) ? present.nesting : callersNesting;
  }

  /** Queues a promise for delivery. Called under the lock. */
  void settled(Promise<?> promise) {
    settled.add(promise);
  }

  /** Queues user code for the progress thread. Called under the lock. */
  public void defer(Runnable task) {
    agenda.defer(task);
  }

  /** Queues user code that must start in order of arrival. Called under the lock. */
  public void deferInOrder(Runnable task) {
    agenda.deferInOrder(task);
  }

  /**
   * As {@link #deferInOrder}, for code that later ones wait for. It is chosen under the lock when
   * its turn has come, and null stands for none.
   */
  public void deferExclusively(Supplier<@Nullable Runnable> choice) {
    agenda.deferExclusively(choice);
  }

  /** Ends the threads once they have delivered what the destroyed engine left. */
  public void stop() {
    lock();
    try {
      stopping = true;
      agenda.dropOrdered();
    } finally {
      unlock(true, true);
    }
    deliverSettled(null);
    progress.relieveIfCurrent();
    try {
      progress.awaitEnd();
      watchdog.awaitEnd();
      Log.flush();
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    }
  }

  /** One step by a thread that is not the progress thread. Returns whether it did anything. */
  boolean turn(@Nullable Object family) {
    if (!lock.tryLockIfUnwanted()) {
      Thread.onSpinWait();
      return false;
    }
    boolean worked = false;
    Promise<?> promise;
    boolean more;
    try {
      callerSteps++;
      worked = engine.step();
      promise = nextSettled(family);
      more = promise != null && !settled.isEmpty();
    } finally {
      callerSteps++;
      // A step may have taken the event that the sleeping thread was waiting for.
      unlock(worked, agenda.hasWork());
    }
    if (promise == null) {
      return worked;
    }
    promise.deliverOrRetry();
    if (more) {
      deliverSettled(family);
    }
    return true;
  }

  /**
   * The next promise that a thread waiting for one of that family may deliver; those that it may
   * not go to the agenda. Called under the lock.
   */
  @SuppressWarnings("ReferenceEquality")
  @Nullable Promise<?> nextSettled(@Nullable Object family) {
    for (Promise<?> promise = settled.peek(); promise != null; promise = settled.peek()) {
      if (!promise.runsUserCode()) {
        return settled.poll();
      }
      stagesAreJoined = promise.family() == family && threading.completionExecutor() == null;
      if (stagesAreJoined) {
        return settled.poll();
      }
      agenda.deferDelivery(promise, threading.completionExecutor());
      var _ = settled.poll();
    }
    return null;
  }

  /** Called under the lock. */
  boolean hasWork() {
    return !settled.isEmpty() || agenda.hasWork();
  }

  /** Whether the threads may end; from then on callers run what is left. Called under the lock. */
  boolean finished() {
    abandoned = abandoned || (stopping && !hasWork());
    return abandoned;
  }

  boolean isStopping() {
    return stopping;
  }

  /** How long to keep spinning after the last sign of work. */
  long patience(boolean afterTransfer) {
    long spin = threading.spinNanos();
    return (afterTransfer || engine.expectsTransferToEnd())
            && spin < Long.MAX_VALUE / TRANSFER_PATIENCE
        ? spin * TRANSFER_PATIENCE
        : spin;
  }

  /** Somebody wants a callback, so a progress thread that left the work to waiters is needed. */
  void continuationAttached() {
    if (!stagesAreJoined) {
      progress.rouse(false, true);
    }
  }

  private void deliverSettled(@Nullable Object family) {
    boolean more = true;
    while (more) {
      Promise<?> promise;
      lock.lock();
      try {
        promise = nextSettled(family);
        more = !settled.isEmpty();
      } finally {
        unlock(false, agenda.hasWork());
      }
      if (promise != null) {
        promise.deliverOrRetry();
      }
    }
  }

  private void unlock(boolean needsSteps, boolean needsThread) {
    lock.unlock();
    if (needsSteps || needsThread) {
      progress.rouse(true, needsThread);
    }
  }

  /** With the threads gone, whoever causes work does it. */
  private void unlockAndRunLeftovers() {
    while (true) {
      Promise<?> promise = settled.poll();
      Runnable task = promise == null ? agenda.next(null) : promise::deliver;
      lock.unlock();
      if (task == null) {
        return;
      }
      task.run();
      lock.lock();
    }
  }
}
