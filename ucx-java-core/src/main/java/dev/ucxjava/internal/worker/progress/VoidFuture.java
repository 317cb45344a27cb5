package dev.ucxjava.internal.worker.progress;

import dev.ucxjava.internal.connection.Operation;
import org.jspecify.annotations.Nullable;

/** The future of an operation that has no result, such as a send. */
final class VoidFuture extends OperationPromise<@Nullable Void> {
  VoidFuture(Driver driver) {
    super(driver);
  }

  @Override
  protected void capture(Operation succeeded) {}

  @Override
  protected void deliverCaptured() {
    succeed(null);
  }
}
