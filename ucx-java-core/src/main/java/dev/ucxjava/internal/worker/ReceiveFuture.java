package dev.ucxjava.internal.worker;

import dev.ucxjava.UcxException;
import dev.ucxjava.internal.connection.Connection;
import dev.ucxjava.internal.connection.Operation;
import dev.ucxjava.internal.memory.Block;
import dev.ucxjava.internal.transfer.ReceiveOperation;
import dev.ucxjava.internal.transfer.StagedCopy;
import dev.ucxjava.internal.worker.progress.OperationPromise;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** The future of a receive. Where the segment is not ours, it copies the message there first. */
abstract class ReceiveFuture<T extends @Nullable Object> extends OperationPromise<T> {
  final ReceiveStarter receives;

  @Nullable Connection sender;
  long tag;
  long size;

  private @Nullable StagedCopy copy;

  ReceiveFuture(ReceiveStarter receives) {
    super(receives.driver);
    this.receives = receives;
  }

  /** One that ends with nothing, as the caller knows all. */
  static ReceiveFuture<@Nullable Void> bare(ReceiveStarter receives) {
    return new Described<@Nullable Void>(receives, (_, _, _) -> null);
  }

  abstract T result();

  /** Whether a receive with no segment only claims its message. */
  boolean claimsFirst() {
    return false;
  }

  @Override
  protected void capture(Operation succeeded) {
    ReceiveOperation receive = (ReceiveOperation) succeeded;
    sender = receive.sender();
    tag = receive.tag();
    size = receive.size();
    if (receive.isStaged()) {
      copy = new StagedCopy(receives.payloads).takeFrom(receive);
    }
  }

  @Override
  protected void deliverCaptured() {
    UcxException failure = copy == null ? null : copy.run();
    if (failure == null) {
      succeed(result());
    } else {
      fail(failure);
    }
  }

  /** Ends with the message's description. */
  static class Described<T extends @Nullable Object> extends ReceiveFuture<T> {
    private final Results.Described<T> result;

    Described(ReceiveStarter receives, Results.Described<T> result) {
      super(receives);
      this.result = result;
    }

    @Override
    final T result() {
      return result.of(tag, size, EndpointCore.of(sender));
    }
  }

  /** Ends with the block that took the message. */
  static final class Pooled<T> extends ReceiveFuture<T> {
    private final Results.Pooled<T> result;
    private @Nullable Block block;

    /** Kept for a delivery that is tried again, as a lost one would take the block with it. */
    private @Nullable T handle;

    Pooled(ReceiveStarter receives, Results.Pooled<T> result) {
      super(receives);
      this.result = result;
    }

    @Override
    protected void capture(Operation succeeded) {
      super.capture(succeeded);
      block = ((ReceiveOperation) succeeded).takeBlock();
    }

    @Override
    T result() {
      if (handle == null) {
        handle = result.of(Objects.requireNonNull(block), size);
      }
      return handle;
    }
  }

  /** Ends with the message itself, not yet fetched. */
  static final class Claimed<T> extends ReceiveFuture<T> {
    private final Results.Claimed<T> result;
    private @Nullable HeldMessage held;

    Claimed(ReceiveStarter receives, Results.Claimed<T> result) {
      super(receives);
      this.result = result;
    }

    @Override
    boolean claimsFirst() {
      return true;
    }

    @Override
    protected void capture(Operation succeeded) {
      super.capture(succeeded);
      held = new HeldMessage(receives, ((ReceiveOperation) succeeded).claimed());
    }

    @Override
    T result() {
      return result.of(Objects.requireNonNull(held), tag, EndpointCore.of(sender));
    }
  }
}
