package dev.ucxjava.internal.worker;

import dev.ucxjava.UcxException;
import dev.ucxjava.UcxStatus;
import dev.ucxjava.internal.connection.Connection;
import dev.ucxjava.internal.connection.Operation;
import dev.ucxjava.internal.transfer.ReceiveOperation;
import dev.ucxjava.internal.worker.progress.OperationPromise;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** A future that starts with the receive of the message that announces a list of frames. */
abstract class ManifestFuture<T> extends OperationPromise<T> {
  final WorkerCore worker;

  private @Nullable HeldFrames list;
  private @Nullable Throwable unread;

  ManifestFuture(WorkerCore worker) {
    super(worker.driver);
    this.worker = worker;
  }

  /** Goes on with the list that has been claimed. Called without the lock. */
  abstract void claimed(HeldFrames list);

  /** Queues the list again, if it has one that nobody has taken. Called under the lock. */
  final boolean putBack() {
    return list != null && list.putBack();
  }

  final CompletableFuture<T> claim(@Nullable Connection source, long tag) {
    return follow(() -> worker.parts.frames().receiveManifest(source, tag));
  }

  @Override
  protected void capture(Operation succeeded) {
    ReceiveOperation received = (ReceiveOperation) succeeded;
    try {
      list = new HeldFrames(worker, worker.parts.frames().manifestOf(received));
    } catch (UcxException e) {
      unread = e;
    } catch (OutOfMemoryError e) {
      // Nobody would ever take the frames that follow.
      Objects.requireNonNull(received.connection()).lose(UcxStatus.NO_MEMORY.code(), null);
      unread = e;
    }
  }

  @Override
  protected void deliverCaptured() {
    if (unread != null) {
      fail(unread);
    } else {
      claimed(Objects.requireNonNull(list));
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
