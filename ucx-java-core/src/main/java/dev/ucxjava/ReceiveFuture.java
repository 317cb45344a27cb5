package dev.ucxjava;

import dev.ucxjava.internal.engine.Connection;
import dev.ucxjava.internal.engine.Operation;
import dev.ucxjava.internal.engine.Receive;
import dev.ucxjava.internal.memory.Block;
import dev.ucxjava.internal.progress.OperationPromise;
import java.lang.foreign.MemorySegment;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** The future of a receive. Where the segment is not ours, it copies the message there first. */
abstract class ReceiveFuture<T extends @Nullable Object> extends OperationPromise<T> {
  final Receives receives;

  @Nullable Connection sender;
  long tag;
  long size;

  private @Nullable Block block;
  private @Nullable MemorySegment copyTarget;

  ReceiveFuture(Receives receives) {
    super(receives.driver);
    this.receives = receives;
  }

  abstract T result();

  @Override
  protected void capture(Operation succeeded) {
    Receive receive = (Receive) succeeded;
    sender = receive.sender();
    tag = receive.tag();
    size = receive.size();
    copyTarget = receive.copyTarget();
    if (copyTarget != null || this instanceof Pooled) {
      block = receive.takeBlock();
    }
  }

  @Override
  protected void deliverCaptured() {
    if (copyTarget != null) {
      try {
        receives.payloads.copyOut(block(), copyTarget, 0, size);
      } catch (UcxException e) {
        fail(e);
        return;
      }
    }
    succeed(result());
  }

  final Block block() {
    return Objects.requireNonNull(block);
  }

  /** Ends with the message's description. */
  static final class Described extends ReceiveFuture<Received> {
    Described(Receives receives) {
      super(receives);
    }

    @Override
    Received result() {
      return receives.describe(tag, size, sender);
    }
  }

  /** Ends with the block that took the message. */
  static final class Pooled extends ReceiveFuture<Buffer> {
    Pooled(Receives receives) {
      super(receives);
    }

    @Override
    Buffer result() {
      return new Buffer(block().segment(size), block());
    }
  }

  /** Ends with nothing, as the caller knows all. */
  static final class Bare extends ReceiveFuture<@Nullable Void> {
    Bare(Receives receives) {
      super(receives);
    }

    @Override
    @Nullable Void result() {
      return null;
    }
  }

  /** Ends with the message itself, not yet fetched. */
  static final class Claimed extends ReceiveFuture<TagMessage> {
    private @Nullable HeldMessage held;

    Claimed(Receives receives) {
      super(receives);
    }

    @Override
    protected void capture(Operation succeeded) {
      super.capture(succeeded);
      held = new HeldMessage(receives, ((Receive) succeeded).claimed());
    }

    @Override
    TagMessage result() {
      return new TagMessage(Objects.requireNonNull(held), tag, WorkerCore.endpointOf(sender));
    }
  }
}
