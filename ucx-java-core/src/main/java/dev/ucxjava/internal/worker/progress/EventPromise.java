package dev.ucxjava.internal.worker.progress;

import org.jspecify.annotations.Nullable;

/** A promise of something that is not an operation, such as a connection's opening or end. */
public final class EventPromise<T extends @Nullable Object> extends Promise<T> {
  private Runnable onWithdrawn = () -> {};
  private @Nullable Runnable delivery;
  private boolean settled;

  public EventPromise(Driver driver) {
    super(driver);
  }

  /** Sets what runs, under the lock, if the user gives up waiting. */
  public void onWithdrawn(Runnable action) {
    onWithdrawn = action;
  }

  /** Settles it, unless that has happened. Called under the lock. */
  public void resolve(T value) {
    settle(() -> succeed(value));
  }

  /** Settles it, unless that has happened. Called under the lock. */
  public void reject(Throwable failure) {
    settle(() -> fail(failure));
  }

  @Override
  public void deliver() {
    if (delivery != null) {
      delivery.run();
    }
  }

  @Override
  protected boolean withdraw() {
    if (settled) {
      return false;
    }
    settled = true;
    onWithdrawn.run();
    return true;
  }

  private void settle(Runnable delivery) {
    if (!settled) {
      this.settled = true;
      this.delivery = delivery;
      driver.settled(this);
    }
  }
}
