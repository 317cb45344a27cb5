package dev.ucxjava.internal.worker;

import dev.ucxjava.UcxException;
import dev.ucxjava.UcxStatus;
import dev.ucxjava.internal.collections.Chain;
import dev.ucxjava.internal.connection.Connection;
import dev.ucxjava.internal.connection.Operation;
import dev.ucxjava.internal.memory.MemoryOwner;
import dev.ucxjava.internal.memory.MemoryOwners;
import dev.ucxjava.internal.memory.Payloads;
import dev.ucxjava.internal.memory.PoolFullException;
import dev.ucxjava.internal.memory.Scattered;
import dev.ucxjava.internal.transfer.InboundMessage;
import dev.ucxjava.internal.transfer.Rejection;
import dev.ucxjava.internal.transfer.ReplyDebt;
import dev.ucxjava.internal.worker.progress.CloseFutures;
import dev.ucxjava.internal.worker.progress.Driver;
import java.lang.foreign.MemorySegment;
import java.util.List;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/** An active message in the hands of its handler, and what that owes the sender. For any thread. */
public final class HandledMessage extends HeldMessage {
  private static final MemorySegment NO_HEADER = MemorySegment.ofArray(new long[0]).asReadOnly();

  /** Its place among the messages that no handler or reader has seen yet. */
  final Chain.Node<HandledMessage> dueNode = new Chain.Node<>(this);

  /** Its place in a subscription without demand, or among its sender's that are held back. */
  final Chain.Node<HandledMessage> waitNode = new Chain.Node<>(this);

  private final Handlers handlers;
  private final Driver driver;
  private final ReplyDebt debt;
  private final boolean rendezvous;
  private final MemorySegment header;

  /** Its place among its sender's unanswered requests, if it is one. */
  private final Chain.@Nullable Node<HandledMessage> callNode;

  // Both are guarded by the worker's lock.
  private @Nullable CloseFutures cancellation;
  private boolean cancelled;

  HandledMessage(Handlers handlers, ReceiveStarter receives, InboundMessage inbound) {
    super(receives, inbound);
    this.handlers = handlers;
    this.driver = receives.driver;
    this.rendezvous = inbound.isRendezvous();
    this.header = inbound.headerSize() == 0 ? NO_HEADER : inbound.header();
    this.debt = new ReplyDebt(receives.transfers);
    debt.incur(inbound);
    EndpointCore sender = sender();
    if (sender != null && isAwaited()) {
      callNode = new Chain.Node<>(this);
      sender.calls.add(callNode);
    } else {
      callNode = null;
    }
  }

  public int id() {
    return debt.id();
  }

  public MemorySegment header() {
    return header;
  }

  public @Nullable EndpointCore sender() {
    return EndpointCore.of(debt.sender());
  }

  public boolean isRendezvous() {
    return rendezvous;
  }

  public boolean isRequest() {
    return debt.isRequest();
  }

  public CompletableFuture<@Nullable Void> reply(MemorySegment data) {
    debt.requireReplyOwed();
    try {
      return reply(data, data.byteSize(), receives.payloads.forSending(data, 0, data.byteSize()));
    } catch (PoolFullException e) {
      return replyLater(List.of(data), e);
    }
  }

  public CompletableFuture<@Nullable Void> reply(List<MemorySegment> data) {
    debt.requireReplyOwed();
    List<MemorySegment> segments = List.copyOf(data);
    try {
      Scattered memory = Scattered.forSending(receives.payloads, segments);
      return reply(MemorySegment.NULL, memory.size(), memory);
    } catch (PoolFullException e) {
      return replyLater(segments, e);
    }
  }

  public void reject(Rejection rejection) {
    driver.runLocked(
        () -> {
          if (debt.isSettled()) {
            throw new IllegalStateException("the message has already been answered or released");
          }
          dropIfHeld();
          debt.refuse(rejection);
          answered();
        });
  }

  public CompletableFuture<@Nullable Void> cancelled() {
    return driver.locked(this::cancellation).future();
  }

  /** Whether its sender waits for an answer. */
  boolean isAwaited() {
    return debt.correlation() != 0;
  }

  long correlation() {
    return debt.correlation();
  }

  /** Whether the failure only says that the sender has gone or given up. */
  boolean isExplainedBySender(Throwable failure) {
    Connection sender = debt.sender();
    return driver.locked(
        () ->
            Handlers.isConnectionEnd(failure)
                ? sender == null || !sender.takesSends()
                : cancelled
                    && (failure instanceof CancellationException
                        || (failure instanceof UcxException known
                            && known.status() == UcxStatus.CANCELED)));
  }

  /** Its sender has given up. Called under the lock. */
  void cancel() {
    tellCancelled();
    if (dueNode.isLinked()) {
      debt.passOn();
      discard();
    }
  }

  /** Called under the lock. */
  void tellCancelled() {
    cancelled = true;
    CloseFutures waiting = cancellation;
    if (waiting != null) {
      waiting.settle(null);
    }
  }

  /** Ends it unhandled, as the worker is draining. Called under the lock. */
  void turnAway() {
    debt.refuse(Rejection.CLOSED);
    discard();
  }

  /** Leaves it to whoever takes its id next. Called under the lock. */
  void passOn() {
    leave();
    giveBack();
  }

  /** Its handler or reader is about to see it, or never will. Called under the lock. */
  void stopWaiting() {
    dueNode.unlink();
    waitNode.unlink();
  }

  /** Ends the handler's hold, and settles what the sender waits for. Called once. */
  void release(boolean failed) {
    try {
      if (isHeld() || !debt.isSettled()) {
        settle(failed);
      }
    } finally {
      handlers.released();
    }
  }

  private void settle(boolean failed) {
    driver.lock();
    try {
      dropIfHeld();
      debt.settle(failed);
      answered();
    } catch (OutOfMemoryError e) {
      // The sender would wait for ever.
      Connection sender = debt.sender();
      if (sender != null) {
        sender.lose(UcxStatus.NO_MEMORY.code(), null);
      }
      throw e;
    } finally {
      driver.unlock();
    }
  }

  private CompletableFuture<@Nullable Void> reply(
      MemorySegment data, long size, @Nullable MemoryOwner memory) {
    driver.lock();
    try {
      if (memory != null && !debt.owesReply()) {
        receives.transfers.operations().release(memory);
      }
      Operation send = debt.reply(data, size, memory);
      answered();
      return driver.futureOf(send);
    } finally {
      driver.unlock();
    }
  }

  private CompletableFuture<@Nullable Void> replyLater(
      List<MemorySegment> segments, PoolFullException full) {
    if (!full.isPassing() || !segments.stream().allMatch(Payloads::isForAnyThread)) {
      reject(Rejection.REPLY_FAILED);
      return CompletableFuture.failedFuture(full.ofSend());
    }
    List<MemoryOwner> owners = MemoryOwners.pinAll(segments);
    return driver.start(
        () -> {
          if (!debt.owesReply()) {
            owners.forEach(receives.transfers.operations()::release);
          }
          Operation send = debt.replyWhenThereIsRoom(segments, owners);
          answered();
          return send;
        });
  }

  private CloseFutures cancellation() {
    CloseFutures known = cancellation;
    if (known != null) {
      return known;
    }
    CloseFutures made = new CloseFutures(driver);
    cancellation = made;
    Connection sender = debt.sender();
    if (callNode == null || !callNode.isLinked()) {
      answered();
    } else if (cancelled || (sender != null && sender.hasEnded())) {
      tellCancelled();
    }
    return made;
  }

  private void answered() {
    if (callNode != null) {
      callNode.unlink();
    }
    CloseFutures waiting = cancellation;
    if (waiting != null) {
      waiting.settle(
          cancelled
              ? null
              : new UcxException("the sender waits for no answer any more, and did not cancel"));
    }
  }

  private void discard() {
    leave();
    dropIfHeld();
  }

  private void leave() {
    stopWaiting();
    answered();
    handlers.released();
  }
}
