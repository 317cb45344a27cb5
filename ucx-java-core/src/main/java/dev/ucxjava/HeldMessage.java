package dev.ucxjava;

import dev.ucxjava.internal.engine.Inbound;
import dev.ucxjava.internal.memory.Payloads;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.SegmentAllocator;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/** A message that is in the user's hands, and whose bytes can be fetched or dropped once. */
final class HeldMessage {
  final long size;

  private final Receives receives;

  /** Guarded by the worker's lock; it only ever turns null. */
  private @Nullable Inbound inbound;

  HeldMessage(Receives receives, Inbound inbound) {
    this.receives = receives;
    this.inbound = inbound;
    this.size = inbound.size();
  }

  CompletableFuture<@Nullable Void> receiveInto(MemorySegment into) {
    requireRoom(into.byteSize());
    return receives.fetch(new ReceiveFuture.Bare(receives), this, into);
  }

  CompletableFuture<@Nullable Void> receiveInto(List<MemorySegment> into) {
    List<MemorySegment> segments = List.copyOf(into);
    requireRoom(segments.stream().mapToLong(MemorySegment::byteSize).sum());
    return ScatteringFuture.fetch(receives, this, segments);
  }

  CompletableFuture<Buffer> receive() {
    return receives.fetch(new ReceiveFuture.Pooled(receives), this, null);
  }

  CompletableFuture<MemorySegment> receive(SegmentAllocator allocator) {
    Payloads.requireUsable(allocator);
    requireHeld();
    AllocatingFuture future = new AllocatingFuture(receives, allocator);
    future.fetch(this);
    return future;
  }

  boolean isHeld() {
    return inbound != null;
  }

  /** Hands the message to the engine. Called under the lock. */
  Inbound take() {
    Inbound taken = requireHeld();
    inbound = null;
    return taken;
  }

  /** Called under the lock. */
  void dropIfHeld() {
    if (isHeld()) {
      receives.engine.mailbox.drop(take());
    }
  }

  void drop() {
    receives.driver.lock();
    try {
      dropIfHeld();
    } finally {
      receives.driver.unlock();
    }
  }

  /** Queues the message again, for another receive or handler. */
  void giveBack() {
    receives.driver.lock();
    try {
      if (isHeld()) {
        receives.engine.mailbox.giveBack(take());
      }
    } finally {
      receives.driver.unlock();
    }
  }

  private void requireRoom(long capacity) {
    if (capacity < size) {
      throw new IllegalArgumentException(
          "the message has " + size + " bytes, the segment only " + capacity);
    }
  }

  Inbound requireHeld() {
    Inbound held = inbound;
    if (held == null) {
      throw new IllegalStateException("the message has already been received or released");
    }
    return held;
  }
}
