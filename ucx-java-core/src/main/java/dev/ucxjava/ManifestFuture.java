package dev.ucxjava;

import dev.ucxjava.internal.engine.Connection;
import dev.ucxjava.internal.engine.Manifest;
import dev.ucxjava.internal.engine.Operation;
import dev.ucxjava.internal.engine.Receive;
import dev.ucxjava.internal.progress.OperationPromise;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** A future that starts with the receive of the message that announces a list of frames. */
abstract class ManifestFuture<T> extends OperationPromise<T> {
  final WorkerCore core;

  private @Nullable Manifest manifest;
  private @Nullable UcxException malformed;

  ManifestFuture(WorkerCore core) {
    super(core.driver);
    this.core = core;
  }

  /** Goes on with the list that has been claimed. Called without the lock. */
  abstract void claimed(IncomingFrames frames);

  final CompletableFuture<T> claim(@Nullable Connection source, long tag) {
    follow(() -> core.engine.frames.receiveManifest(source, tag));
    return this;
  }

  /** Starts an operation under the lock, and follows it. */
  final void follow(Supplier<Operation> operation) {
    if (core.locked(() -> track(operation.get()))) {
      deliver();
    }
  }

  @Override
  protected void capture(Operation succeeded) {
    try {
      manifest = core.engine.frames.manifestOf((Receive) succeeded);
    } catch (UcxException e) {
      malformed = e;
    }
  }

  @Override
  protected void deliverCaptured() {
    if (malformed != null) {
      fail(malformed);
    } else {
      claimed(new IncomingFrames(core, Objects.requireNonNull(manifest)));
    }
  }

  /** Ends with the list itself, not yet fetched. */
  static final class Claim extends ManifestFuture<IncomingFrames> {
    Claim(WorkerCore core) {
      super(core);
    }

    @Override
    void claimed(IncomingFrames frames) {
      succeed(frames);
    }
  }
}
