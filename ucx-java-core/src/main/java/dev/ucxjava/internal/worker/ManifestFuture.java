package dev.ucxjava.internal.worker;

import dev.ucxjava.UcxException;
import dev.ucxjava.internal.connection.Connection;
import dev.ucxjava.internal.connection.Operation;
import dev.ucxjava.internal.stream.Manifest;
import dev.ucxjava.internal.transfer.ReceiveOperation;
import dev.ucxjava.internal.worker.progress.OperationPromise;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** A future that starts with the receive of the message that announces a list of frames. */
abstract class ManifestFuture<T> extends OperationPromise<T> {
  final WorkerCore worker;

  private @Nullable Manifest manifest;
  private @Nullable UcxException malformed;

  ManifestFuture(WorkerCore worker) {
    super(worker.driver);
    this.worker = worker;
  }

  /** Goes on with the list that has been claimed. Called without the lock. */
  abstract void claimed(HeldFrames list);

  final CompletableFuture<T> claim(@Nullable Connection source, long tag) {
    return follow(() -> worker.parts.frames().receiveManifest(source, tag));
  }

  @Override
  protected void capture(Operation succeeded) {
    try {
      manifest = worker.parts.frames().manifestOf((ReceiveOperation) succeeded);
    } catch (UcxException e) {
      malformed = e;
    }
  }

  @Override
  protected void deliverCaptured() {
    if (malformed != null) {
      fail(malformed);
    } else {
      claimed(new HeldFrames(worker, Objects.requireNonNull(manifest)));
    }
  }

  /** Ends with the list itself, not yet fetched. */
  static final class Claim<T> extends ManifestFuture<T> {
    private final Function<HeldFrames, T> result;

    Claim(WorkerCore worker, Function<HeldFrames, T> result) {
      super(worker);
      this.result = result;
    }

    @Override
    void claimed(HeldFrames list) {
      succeed(result.apply(list));
    }
  }
}
