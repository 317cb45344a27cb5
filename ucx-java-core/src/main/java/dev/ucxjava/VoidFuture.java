package dev.ucxjava;

import dev.ucxjava.internal.engine.Operation;
import dev.ucxjava.internal.progress.Driver;
import dev.ucxjava.internal.progress.OperationPromise;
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
