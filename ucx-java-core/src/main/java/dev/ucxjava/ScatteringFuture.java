package dev.ucxjava;

import dev.ucxjava.internal.engine.Connection;
import dev.ucxjava.internal.engine.Operation;
import dev.ucxjava.internal.engine.Receive;
import dev.ucxjava.internal.memory.Scattered;
import java.lang.foreign.MemorySegment;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/** The future of a receive into several segments. */
final class ScatteringFuture<T extends @Nullable Object> extends ReceiveFuture<T> {
  private final Scattered memory;
  private final Function<Received, T> result;

  private ScatteringFuture(
      Receives receives, List<MemorySegment> into, Function<Received, T> result) {
    super(receives);
    this.memory = Scattered.forReceiving(receives.payloads, into);
    this.result = result;
  }

  static CompletableFuture<Received> receive(
      Receives receives, Connection source, long tag, List<MemorySegment> into) {
    return new ScatteringFuture<Received>(receives, into, received -> received)
        .start(null, receive -> receives.engine.receiver.post(receive, source, tag, Receive.EXACT));
  }

  static CompletableFuture<@Nullable Void> fetch(
      Receives receives, HeldMessage message, List<MemorySegment> into) {
    return new ScatteringFuture<@Nullable Void>(receives, into, _ -> null)
        .start(message, receive -> receives.engine.receiver.fetch(receive, message.take()));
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
      receives.driver.lock();
      try {
        memory.release(receives.driver::defer);
      } finally {
        receives.driver.unlock();
      }
    }
    succeed(result());
  }

  @Override
  T result() {
    return result.apply(receives.describe(tag, size, sender));
  }

  private CompletableFuture<T> start(@Nullable HeldMessage message, UnaryOperator<Receive> post) {
    boolean over;
    receives.driver.lock();
    try {
      if (message != null && !message.isHeld()) {
        memory.release(receives.driver::defer);
        message.requireHeld();
      }
      Receive receive = receives.engine.receiver.prepare();
      over = track(post.apply(receive.into(MemorySegment.NULL, 0, memory.size(), memory)));
    } finally {
      receives.driver.unlock();
    }
    if (over) {
      deliver();
    }
    return this;
  }
}
