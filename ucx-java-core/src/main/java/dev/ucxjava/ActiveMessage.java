package dev.ucxjava;

import dev.ucxjava.internal.transfer.Rejection;
import dev.ucxjava.internal.worker.HandledMessage;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.SegmentAllocator;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/**
 * An active message in the hands of its handler. Until the handler's stage ends, any thread may
 * receive the body, once, and answer, once. Afterwards both throw {@link IllegalStateException}.
 */
public final class ActiveMessage {
  private final HandledMessage message;

  ActiveMessage(HandledMessage message) {
    this.message = message;
  }

  /** The id it was sent with. */
  public int id() {
    return message.id();
  }

  /** The header: read-only, aligned for longs, and valid for good. */
  public MemorySegment header() {
    return message.header();
  }

  /** The size of the body, in bytes. */
  public long size() {
    return message.size();
  }

  /** Who sent it. Empty only on the plain wire, if the sender left out UCX's reply flag. */
  public Optional<Endpoint> sender() {
    return Endpoint.of(message.sender());
  }

  /** Whether the body is still with the sender, who waits for it to be received or released. */
  public boolean isRendezvous() {
    return message.isRendezvous();
  }

  /** Whether it was sent with {@link Endpoint#request}, and so expects a {@link #reply}. */
  public boolean isRequest() {
    return message.isRequest();
  }

  /**
   * Receives the body into the start of the segment, which is the worker's until the future ends.
   *
   * @throws IllegalArgumentException if the segment is too small; the body can still be received
   */
  public CompletableFuture<@Nullable Void> receiveInto(MemorySegment into) {
    return message.receiveInto(into);
  }

  /** As {@link #receiveInto(MemorySegment)}, filling host segments one after the other. */
  public CompletableFuture<@Nullable Void> receiveInto(List<MemorySegment> into) {
    return message.receiveInto(into);
  }

  /** Receives the body into a pooled buffer, which the caller closes. */
  public CompletableFuture<Buffer> receive() {
    return message.receivePooled(Buffer::received);
  }

  /**
   * Receives the body into memory from the allocator, which is called on this thread. If it throws,
   * the future fails and the body can still be received.
   */
  public CompletableFuture<MemorySegment> receive(SegmentAllocator allocator) {
    return message.receive(allocator);
  }

  /**
   * Answers a request. The future is that of a send: the segment may change once it has ended. It
   * is not refused for want of room, but waits.
   *
   * @throws IllegalStateException if it is no request; use {@link #sender()} to send a message back
   */
  public CompletableFuture<@Nullable Void> reply(MemorySegment data) {
    return message.reply(data);
  }

  /** As {@link #reply(MemorySegment)}, with host segments that arrive as one reply. */
  public CompletableFuture<@Nullable Void> reply(List<MemorySegment> data) {
    return message.reply(data);
  }

  /**
   * Drops the body if it was not received, and tells the sender why. A request or a {@link
   * Delivery#CONFIRMED} send fails with a {@link MessageRejectedException}; for any other message
   * the sender logs a warning. On the plain wire the sender is not told.
   */
  public void reject(String reason) {
    reject(0, reason);
  }

  /**
   * As {@link #reject(String)}, with a {@linkplain MessageRejectedException#code() code} in place
   * of 0.
   *
   * @throws IllegalArgumentException if the code is negative, as those are the library's
   */
  public void reject(int code, String reason) {
    if (code < 0) {
      throw new IllegalArgumentException(
          "negative codes are the library's own, and " + code + " is one");
    }
    message.reject(new Rejection(code, Objects.requireNonNull(reason, "reason")));
  }

  /**
   * Completes when nobody waits for the answer any more: the sender has cancelled or timed out, or
   * its connection has ended. It fails if the message is answered first, or is one-way. A request
   * that is cancelled before its handler's turn never reaches the handler.
   */
  public CompletableFuture<@Nullable Void> cancelled() {
    return message.cancelled();
  }

  @Override
  public String toString() {
    return "ActiveMessage[id " + id() + ", " + size() + " bytes]";
  }
}
