package dev.ucxjava.internal.worker;

import dev.ucxjava.internal.connection.Operation;
import dev.ucxjava.internal.memory.Payloads;
import dev.ucxjava.internal.transfer.ReceiveOperation;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.SegmentAllocator;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * The future of a receive into an allocator's memory. An allocator is user code and cannot run
 * under the lock, so this claims the message, allocates when it is delivered, and then fetches.
 */
final class AllocatingFuture extends ReceiveFuture<MemorySegment> {
  private final SegmentAllocator allocator;
  private @Nullable HeldMessage held;
  private @Nullable MemorySegment segment;
  private boolean withdrawn;

  AllocatingFuture(ReceiveStarter receives, SegmentAllocator allocator) {
    super(receives);
    Payloads.requireUsable(allocator);
    this.allocator = allocator;
  }

  @Override
  boolean claimsFirst() {
    return true;
  }

  /** Allocates for the message and starts to fetch it; if that fails, the message is untouched. */
  void fetch(HeldMessage message) {
    try {
      segment = cutToSize(allocator.allocate(message.size(), Long.BYTES), message.size());
      var _ = receives.fetch(this, message, segment);
    } catch (Throwable e) {
      if (driver.locked(this::giveBackUnlessWithdrawn)) {
        fail(e);
      }
    }
  }

  static MemorySegment cutToSize(MemorySegment allocated, long size) {
    if (allocated.byteSize() < size) {
      throw new IllegalArgumentException(
          "the allocator gave " + allocated.byteSize() + " bytes in place of " + size);
    }
    return allocated.asSlice(0, size);
  }

  @Override
  protected void capture(Operation succeeded) {
    if (segment == null) {
      held = new HeldMessage(receives, ((ReceiveOperation) succeeded).claimed());
    } else {
      super.capture(succeeded);
    }
  }

  @Override
  protected void deliverCaptured() {
    if (segment == null) {
      fetch(Objects.requireNonNull(held));
    } else {
      super.deliverCaptured();
    }
  }

  @Override
  protected boolean withdrawBetweenOperations() {
    withdrawn = withdrawn || (held != null && held.isHeld());
    if (withdrawn) {
      Objects.requireNonNull(held).giveBack();
    }
    return withdrawn;
  }

  @Override
  protected boolean runsUserCode() {
    return segment == null || super.runsUserCode();
  }

  @Override
  MemorySegment result() {
    return Objects.requireNonNull(segment);
  }

  private boolean giveBackUnlessWithdrawn() {
    if (held != null) {
      held.giveBack();
    }
    return !withdrawn;
  }
}
