package dev.ucxjava.internal.worker;

import dev.ucxjava.UcxException;
import dev.ucxjava.internal.connection.Connection;
import dev.ucxjava.internal.connection.Operation;
import dev.ucxjava.internal.memory.Scattered;
import dev.ucxjava.internal.transfer.InboundMessage;
import dev.ucxjava.internal.transfer.ReceiveOperation;
import java.lang.foreign.MemorySegment;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/** The future of a receive into several segments. */
final class ScatteringFuture<T extends @Nullable Object> extends ReceiveFuture.Described<T> {
  private final Scattered memory;

  ScatteringFuture(ReceiveStarter receives, List<MemorySegment> into, Results.Described<T> result) {
    super(receives, result);
    this.memory = Scattered.forReceiving(receives.payloads, into);
  }

  CompletableFuture<T> post(@Nullable Connection source, long wanted) {
    return follow(() -> receives.receiver.post(prepare(), source, wanted, ReceiveOperation.EXACT));
  }

  CompletableFuture<T> fetch(HeldMessage message) {
    return follow(
        () -> {
          InboundMessage inbound = message.take(memory);
          return receives.receiver.fetch(prepare(), inbound);
        });
  }

  @Override
  protected void capture(Operation succeeded) {
    super.capture(succeeded);
    // The operation still has its reference, and drops it before the delivery.
    var _ = memory.tryRetain();
  }

  @Override
  protected void deliverCaptured() {
    try {
      memory.copyOut(size);
    } catch (UcxException e) {
      fail(e);
      return;
    } finally {
      driver.runLocked(() -> memory.release(driver::defer));
    }
    succeed(result());
  }

  private ReceiveOperation prepare() {
    return receives.receiver.prepare().into(MemorySegment.NULL, 0, memory.size(), memory);
  }
}
