package dev.ucxjava.internal.worker.progress;

import dev.ucxjava.UcxException;
import dev.ucxjava.internal.connection.Operation;
import dev.ucxjava.internal.connection.Outcome;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** The future of an operation. A subclass says what it keeps of a success, and makes of it. */
public abstract class OperationPromise<T extends @Nullable Object> extends Promise<T>
    implements Outcome {
  private @Nullable Operation operation;
  private @Nullable UcxException failure;

  protected OperationPromise(Driver driver) {
    super(driver);
  }

  /**
   * Follows the operation. Called under the lock; if it returns true the operation is over, and the
   * caller must {@link #deliver()} once it has unlocked. Deep in continuations it never does.
   */
  public final boolean track(Operation started) {
    boolean over = started.isOver() && driver.mayCompleteInline();
    operation = over ? null : started;
    started.attach(this, 0);
    return over;
  }

  /** Delivers it if {@link #track} has said so. Called without the lock. */
  public final CompletableFuture<T> deliverIf(boolean over) {
    if (over) {
      deliver();
    }
    return this;
  }

  /** Takes the lock to start an operation, and follows that. For calls off the data path. */
  public final CompletableFuture<T> follow(Supplier<Operation> starter) {
    return deliverIf(driver.locked(() -> track(starter.get())));
  }

  @Override
  public final void ended(Operation ended) {
    failure = ended.failure();
    if (failure == null) {
      capture(ended);
    }
    if (operation != null) {
      operation = null;
      driver.settled(this);
    }
  }

  @Override
  public final void deliver() {
    if (failure != null) {
      fail(failure);
    } else {
      deliverCaptured();
    }
  }

  @Override
  protected final boolean withdraw() {
    if (operation == null) {
      return withdrawBetweenOperations();
    }
    if (!operation.withdraw()) {
      return false;
    }
    operation = null;
    return true;
  }

  /** As {@link #withdraw}, for one that follows a second operation and has yet to start it. */
  protected boolean withdrawBetweenOperations() {
    return false;
  }

  /** Copies what is needed from an operation that has succeeded. Called under the lock. */
  protected abstract void capture(Operation succeeded);

  /** Completes it from what was captured. Called without the lock. */
  protected abstract void deliverCaptured();
}
