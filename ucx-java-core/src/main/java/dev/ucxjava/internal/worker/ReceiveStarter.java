package dev.ucxjava.internal.worker;

import dev.ucxjava.internal.connection.Connection;
import dev.ucxjava.internal.memory.MemoryOwner;
import dev.ucxjava.internal.memory.Payloads;
import dev.ucxjava.internal.transfer.InboundMessage;
import dev.ucxjava.internal.transfer.ReceiveOperation;
import dev.ucxjava.internal.transfer.Receiver;
import dev.ucxjava.internal.transfer.Transfers;
import dev.ucxjava.internal.worker.progress.Driver;
import java.lang.foreign.MemorySegment;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/**
 * Starts the operation behind a receive's future: retains its memory, takes the lock, and delivers
 * the future if it has ended at once. With no segment the message goes to the pool.
 */
final class ReceiveStarter {
  final Driver driver;
  final Transfers transfers;
  final Payloads payloads;
  final Receiver receiver;

  ReceiveStarter(Driver driver, Transfers transfers) {
    this.driver = driver;
    this.transfers = transfers;
    this.payloads = transfers.payloads();
    this.receiver = transfers.receiver();
  }

  /** Receives a tag message from that connection, or from any if it is null. */
  <T extends @Nullable Object> CompletableFuture<T> post(
      ReceiveFuture<T> future,
      @Nullable Connection source,
      long tag,
      long mask,
      @Nullable MemorySegment into) {
    MemoryOwner memory = pin(into);
    boolean over;
    driver.lock();
    try {
      over = future.track(receiver.postAndRead(prepare(future, into, memory), source, tag, mask));
    } finally {
      driver.unlock();
    }
    if (over) {
      driver.passedWithoutWaiting();
    }
    return future.deliverIf(over);
  }

  <T extends @Nullable Object> CompletableFuture<T> fetch(
      ReceiveFuture<T> future, HeldMessage message, @Nullable MemorySegment into) {
    MemoryOwner memory = pin(into);
    boolean over;
    driver.lock();
    try {
      InboundMessage inbound = message.take(memory);
      over = future.track(receiver.fetch(prepare(future, into, memory), inbound));
    } finally {
      driver.unlock();
    }
    return future.deliverIf(over);
  }

  /** Sends a request, and receives its answer. */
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
      ReceiveOperation reply = prepare(future, into, memory);
      over =
          future.track(
              transfers.requests().send(to, id, confirmed, header, body, bodyMemory, reply));
    } finally {
      driver.unlock();
    }
    return future.deliverIf(over);
  }

  private @Nullable MemoryOwner pin(@Nullable MemorySegment into) {
    return into == null ? null : payloads.forReceiving(into, 0, into.byteSize());
  }

  private ReceiveOperation prepare(
      ReceiveFuture<?> future, @Nullable MemorySegment into, @Nullable MemoryOwner memory) {
    ReceiveOperation receive = receiver.prepare();
    if (into != null) {
      return receive.into(into, 0, into.byteSize(), memory);
    }
    return future.claimsFirst() ? receive.claiming() : receive;
  }
}
