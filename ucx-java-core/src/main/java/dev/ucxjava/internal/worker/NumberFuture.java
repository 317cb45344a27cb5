package dev.ucxjava.internal.worker;

import dev.ucxjava.internal.connection.Operation;
import dev.ucxjava.internal.worker.progress.Driver;
import dev.ucxjava.internal.worker.progress.OperationPromise;
import java.util.function.LongFunction;
import java.util.function.ToLongFunction;
import org.jspecify.annotations.Nullable;

/** The future of an operation whose result is one number, such as a count of bytes. */
final class NumberFuture<T extends @Nullable Object> extends OperationPromise<T> {
  private final ToLongFunction<Operation> reader;
  private final LongFunction<T> result;
  private long number;

  NumberFuture(Driver driver, ToLongFunction<Operation> reader, LongFunction<T> result) {
    super(driver);
    this.reader = reader;
    this.result = result;
  }

  @Override
  protected void capture(Operation succeeded) {
    number = reader.applyAsLong(succeeded);
  }

  @Override
  protected void deliverCaptured() {
    succeed(result.apply(number));
  }
}
