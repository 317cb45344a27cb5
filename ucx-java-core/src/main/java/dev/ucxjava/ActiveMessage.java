package dev.ucxjava;

import dev.ucxjava.internal.engine.Connection;
import dev.ucxjava.internal.engine.Inbound;
import dev.ucxjava.internal.memory.MemoryOwner;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.SegmentAllocator;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/**
 * An active message in the hands of its handler. Until the handler's stage ends, any thread may
 * receive the body, once, and answer, once. Afterwards both throw {@link IllegalStateException}.
 */
public final class ActiveMessage {
  private enum Debt {
    NONE,
    /** One-way, and so far not rejected. */
    OPTIONAL_REFUSAL,
    CONFIRMATION,
    REPLY
  }

  private static final MemorySegment NO_HEADER = MemorySegment.ofArray(new long[0]).asReadOnly();

  final HeldMessage body;

  private final WorkerCore core;
  private final @Nullable Connection sender;
  private final int id;
  private final long correlation;
  private final boolean request;
  private final boolean rendezvous;
  private final MemorySegment header;

  /** Guarded by the worker's lock; it only ever turns to NONE. */
  private Debt debt;

  ActiveMessage(WorkerCore core, Inbound inbound) {
    this.core = core;
    this.body = new HeldMessage(core.receives, inbound);
    this.sender = inbound.sender();
    this.id = inbound.id();
    this.correlation = inbound.correlation();
    this.request = inbound.isRequest();
    this.rendezvous = inbound.isRendezvous();
    this.header = inbound.headerSize() == 0 ? NO_HEADER : inbound.header();
    this.debt =
        request
            ? Debt.REPLY
            : inbound.wantsConfirmation() ? Debt.CONFIRMATION : Debt.OPTIONAL_REFUSAL;
  }

  /** The id it was sent with. */
  public int id() {
    return id;
  }

  /** The header: read-only, aligned for longs, and valid for good. */
  public MemorySegment header() {
    return header;
  }

  /** The size of the body, in bytes. */
  public long size() {
    return body.size;
  }

  /** Who sent it. Empty only on the plain wire, if the sender left out UCX's reply flag. */
  public Optional<Endpoint> sender() {
    return WorkerCore.endpointOf(sender);
  }

  /** Whether the body is still with the sender, who waits for it to be received or released. */
  public boolean isRendezvous() {
    return rendezvous;
  }

  /** Whether it was sent with {@link Endpoint#request}, and so expects a {@link #reply}. */
  public boolean isRequest() {
    return request;
  }

  /**
   * Receives the body into the start of the segment, which is the worker's until the future ends.
   *
   * @throws IllegalArgumentException if the segment is too small; the body can still be received
   */
  public CompletableFuture<@Nullable Void> receiveInto(MemorySegment into) {
    return body.receiveInto(into);
  }

  /** As {@link #receiveInto(MemorySegment)}, filling host segments one after the other. */
  public CompletableFuture<@Nullable Void> receiveInto(List<MemorySegment> into) {
    return body.receiveInto(into);
  }

  /** Receives the body into a pooled buffer, which the caller closes. */
  public CompletableFuture<Buffer> receive() {
    return body.receive();
  }

  /**
   * Receives the body into memory from the allocator, which is called on this thread. If it throws,
   * the future fails and the body can still be received.
   */
  public CompletableFuture<MemorySegment> receive(SegmentAllocator allocator) {
    return body.receive(allocator);
  }

  /**
   * Answers a request. The future is that of a send: the segment may change once it has ended.
   *
   * @throws IllegalStateException if it is no request; use {@link #sender()} to send a message back
   */
  public CompletableFuture<@Nullable Void> reply(MemorySegment data) {
    requireReplyOwed();
    MemoryOwner memory = core.payloads.forSending(data, 0, data.byteSize());
    core.driver.lock();
    try {
      if (memory != null && debt != Debt.REPLY) {
        memory.release(core);
      }
      Connection to = requireReplyOwed();
      CompletableFuture<@Nullable Void> sent =
          core.futureOf(
              core.engine.sender.reply(to, correlation, data, 0, data.byteSize(), memory));
      debt = Debt.NONE;
      return sent;
    } finally {
      core.driver.unlock();
    }
  }

  /**
   * Drops the body if it was not received, and tells the sender why. A request or a {@link
   * Delivery#CONFIRMED} send fails with a {@link MessageRejectedException}; for any other message
   * the sender logs a warning. On the plain wire the sender is not told.
   */
  public void reject(String reason) {
    core.runLocked(
        () -> {
          if (debt == Debt.NONE) {
            throw new IllegalStateException("the message has already been answered or released");
          }
          body.dropIfHeld();
          refuse("was rejected: " + reason);
        });
  }

  @Override
  public String toString() {
    return "ActiveMessage[id " + id + ", " + size() + " bytes]";
  }

  /** Ends the handler's hold, and settles what the sender waits for. */
  void release(@Nullable Throwable failure) {
    if (!body.isHeld() && debt == Debt.NONE) {
      return;
    }
    // The text is made outside the lock, as toString is user code.
    String reason = failure == null ? null : "made its handler fail: " + failure;
    core.driver.lock();
    try {
      body.dropIfHeld();
      if (debt == Debt.CONFIRMATION && reason == null && sender != null) {
        core.engine.sender.confirm(sender, correlation);
      } else if (debt == Debt.CONFIRMATION || debt == Debt.REPLY) {
        refuse(reason == null ? "was released by its handler without a reply" : reason);
      }
      debt = Debt.NONE;
    } finally {
      core.driver.unlock();
    }
  }

  private void refuse(String reason) {
    debt = Debt.NONE;
    if (sender != null) {
      core.engine.protocol.refuse(sender, correlation, "active message " + id + " " + reason);
    }
  }

  private Connection requireReplyOwed() {
    if (debt != Debt.REPLY || sender == null) {
      throw new IllegalStateException(
          request
              ? "the request has already been answered or released"
              : "the message is no request; send an answer through sender()");
    }
    return sender;
  }
}
