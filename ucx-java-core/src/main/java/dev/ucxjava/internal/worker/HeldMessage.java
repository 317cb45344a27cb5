package dev.ucxjava.internal.worker;

import dev.ucxjava.MessageTooLargeException;
import dev.ucxjava.internal.memory.BufferPool;
import dev.ucxjava.internal.memory.MemoryOwner;
import dev.ucxjava.internal.transfer.InboundMessage;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.SegmentAllocator;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/** A message that is in the user's hands, and whose bytes can be fetched or dropped once. */
public sealed class HeldMessage permits HandledMessage {
  final ReceiveStarter receives;

  private final long size;

  /** Guarded by the worker's lock; it only ever turns null. */
  private @Nullable InboundMessage inbound;

  HeldMessage(ReceiveStarter receives, InboundMessage inbound) {
    this.receives = receives;
    this.inbound = inbound;
    this.size = inbound.size();
  }

  public final long size() {
    return size;
  }

  public final CompletableFuture<@Nullable Void> receiveInto(MemorySegment into) {
    requireRoom(into.byteSize());
    return receives.fetch(ReceiveFuture.bare(receives), this, into);
  }

  public final CompletableFuture<@Nullable Void> receiveInto(List<MemorySegment> into) {
    List<MemorySegment> segments = List.copyOf(into);
    requireRoom(segments.stream().mapToLong(MemorySegment::byteSize).sum());
    return new ScatteringFuture<@Nullable Void>(receives, segments, (_, _, _) -> null).fetch(this);
  }

  public final <T> CompletableFuture<T> receivePooled(Results.Pooled<T> result) {
    String never = size < BufferPool.SHORT ? null : receives.payloads.pool().whyNeverReceived(size);
    if (never != null) {
      requireHeld();
      return CompletableFuture.failedFuture(
          new MessageTooLargeException("cannot receive a body of " + size + " bytes: " + never));
    }
    return receives.fetch(new ReceiveFuture.Pooled<>(receives, result), this, null);
  }

  public final CompletableFuture<MemorySegment> receive(SegmentAllocator allocator) {
    AllocatingFuture future = new AllocatingFuture(receives, allocator);
    requireHeld();
    future.fetch(this);
    return future;
  }

  public final void drop() {
    receives.driver.runLocked(this::dropIfHeld);
  }

  final boolean isHeld() {
    return inbound != null;
  }

  /**
   * Hands the message to the engine. If it has gone, drops the reference to the memory that was
   * meant for it, and throws. Called under the lock.
   */
  final InboundMessage take(@Nullable MemoryOwner memory) {
    if (memory != null && !isHeld()) {
      receives.transfers.operations().release(memory);
    }
    InboundMessage taken = requireHeld();
    inbound = null;
    return taken;
  }

  /** Called under the lock. */
  final void dropIfHeld() {
    if (isHeld()) {
      receives.transfers.mailbox().drop(take(null));
    }
  }

  /** Queues the message again, for another receive or handler. Called under the lock. */
  final void giveBack() {
    if (isHeld()) {
      receives.receiver.giveBack(take(null));
    }
  }

  private void requireRoom(long capacity) {
    if (capacity < size) {
      throw new IllegalArgumentException(
          "the message has " + size + " bytes, the segment only " + capacity);
    }
  }

  private InboundMessage requireHeld() {
    InboundMessage held = inbound;
    if (held == null) {
      throw new IllegalStateException("the message has already been received or released");
    }
    return held;
  }
}
