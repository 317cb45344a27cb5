package dev.ucxjava;

import dev.ucxjava.internal.engine.Connection;
import dev.ucxjava.internal.engine.Engine;
import dev.ucxjava.internal.engine.Inbound;
import dev.ucxjava.internal.engine.Receive;
import dev.ucxjava.internal.engine.Receiver;
import dev.ucxjava.internal.memory.MemoryOwner;
import dev.ucxjava.internal.memory.Payloads;
import dev.ucxjava.internal.progress.Driver;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.SegmentAllocator;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/** Starts a worker's receives, in each of their forms. A null source stands for any peer. */
final class Receives {
  final Engine engine;
  final Driver driver;
  final Payloads payloads;

  private final Receiver receiver;

  /** Runs of like messages share one description, so a receive allocates only its future. */
  private Received last = new Received(0, 0, Optional.empty());

  Receives(Engine engine, Driver driver) {
    this.engine = engine;
    this.driver = driver;
    this.payloads = engine.payloads;
    this.receiver = engine.receiver;
  }

  CompletableFuture<Received> into(
      @Nullable Connection source, long tag, long mask, MemorySegment into) {
    Objects.requireNonNull(into, "into");
    return post(new ReceiveFuture.Described(this), source, tag, mask, into, false);
  }

  CompletableFuture<Buffer> pooled(@Nullable Connection source, long tag) {
    return post(new ReceiveFuture.Pooled(this), source, tag, Receive.EXACT, null, false);
  }

  CompletableFuture<MemorySegment> allocated(
      @Nullable Connection source, long tag, SegmentAllocator allocator) {
    Payloads.requireUsable(allocator);
    return post(new AllocatingFuture(this, allocator), source, tag, Receive.EXACT, null, true);
  }

  CompletableFuture<TagMessage> claim(@Nullable Connection source, long tag, long mask) {
    return post(new ReceiveFuture.Claimed(this), source, tag, mask, null, true);
  }

  Optional<Received> probe(@Nullable Connection source, long tag, long mask) {
    driver.lock();
    try {
      Inbound message = receiver.peek(source, tag, mask);
      return message == null
          ? Optional.empty()
          : Optional.of(describe(message.tag(), message.size(), message.sender()));
    } finally {
      driver.unlock();
    }
  }

  /** Fetches a held message into the segment, or into the pool if that is null. */
  <T extends @Nullable Object> CompletableFuture<T> fetch(
      ReceiveFuture<T> future, HeldMessage message, @Nullable MemorySegment into) {
    MemoryOwner memory = pin(into);
    boolean over;
    driver.lock();
    try {
      if (memory != null && !message.isHeld()) {
        memory.release(driver::defer);
      }
      Inbound inbound = message.take();
      over = future.track(receiver.fetch(prepare(into, memory, false), inbound));
    } finally {
      driver.unlock();
    }
    return deliverIf(over, future);
  }

  /** Sends a request, and receives the answer into the segment, or the pool if that is null. */
  <T extends @Nullable Object> CompletableFuture<T> request(
      ReceiveFuture<T> future,
      Connection to,
      int id,
      boolean confirmed,
      MemorySegment header,
      MemorySegment body,
      @Nullable MemorySegment into) {
    MemoryOwner memory = pin(into);
    MemoryOwner bodyMemory;
    try {
      bodyMemory = payloads.forSending(body, 0, body.byteSize());
    } catch (RuntimeException | Error e) {
      if (memory != null) {
        memory.release();
      }
      throw e;
    }
    boolean over;
    driver.lock();
    try {
      Receive reply = prepare(into, memory, future instanceof AllocatingFuture);
      receiver.postForReply(reply, to);
      engine.sender.request(to, id, confirmed, header, body, bodyMemory, reply);
      over = future.track(reply);
    } finally {
      driver.unlock();
    }
    return deliverIf(over, future);
  }

  Received describe(long tag, long size, @Nullable Connection sender) {
    Optional<Endpoint> endpoint = WorkerCore.endpointOf(sender);
    Received known = last;
    if (known.tag() != tag || known.size() != size || !known.sender().equals(endpoint)) {
      known = new Received(tag, size, endpoint);
      last = known;
    }
    return known;
  }

  private <T extends @Nullable Object> CompletableFuture<T> post(
      ReceiveFuture<T> future,
      @Nullable Connection source,
      long tag,
      long mask,
      @Nullable MemorySegment into,
      boolean claiming) {
    MemoryOwner memory = pin(into);
    boolean over;
    driver.lock();
    try {
      over = future.track(receiver.post(prepare(into, memory, claiming), source, tag, mask));
    } finally {
      driver.unlock();
    }
    if (over) {
      driver.passedWithoutWaiting();
    }
    return deliverIf(over, future);
  }

  private @Nullable MemoryOwner pin(@Nullable MemorySegment into) {
    return into == null ? null : payloads.forReceiving(into, 0, into.byteSize());
  }

  private Receive prepare(
      @Nullable MemorySegment into, @Nullable MemoryOwner memory, boolean claiming) {
    Receive receive = receiver.prepare();
    if (claiming) {
      return receive.claiming();
    }
    return into == null ? receive : receive.into(into, 0, into.byteSize(), memory);
  }

  private static <T extends @Nullable Object> CompletableFuture<T> deliverIf(
      boolean over, ReceiveFuture<T> future) {
    if (over) {
      future.deliver();
    }
    return future;
  }
}
