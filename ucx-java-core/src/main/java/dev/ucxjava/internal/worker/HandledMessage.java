package dev.ucxjava.internal.worker;

import dev.ucxjava.internal.memory.MemoryOwner;
import dev.ucxjava.internal.transfer.InboundMessage;
import dev.ucxjava.internal.transfer.ReplyDebt;
import dev.ucxjava.internal.worker.progress.Driver;
import java.lang.foreign.MemorySegment;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/** An active message in the hands of its handler, and what that owes the sender. For any thread. */
public final class HandledMessage extends HeldMessage {
  private static final MemorySegment NO_HEADER = MemorySegment.ofArray(new long[0]).asReadOnly();

  private final ReplyDebt debt;
  private final boolean rendezvous;
  private final MemorySegment header;

  HandledMessage(ReceiveStarter receives, InboundMessage inbound) {
    super(receives, inbound);
    this.rendezvous = inbound.isRendezvous();
    this.header = inbound.headerSize() == 0 ? NO_HEADER : inbound.header();
    this.debt = new ReplyDebt(receives.transfers.requests());
    debt.incur(inbound);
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
    MemoryOwner memory = receives.payloads.forSending(data, 0, data.byteSize());
    Driver driver = receives.driver;
    driver.lock();
    try {
      if (memory != null && !debt.owesReply()) {
        receives.transfers.operations().release(memory);
      }
      return driver.futureOf(debt.reply(data, memory));
    } finally {
      driver.unlock();
    }
  }

  public void reject(String reason) {
    receives.driver.runLocked(
        () -> {
          if (debt.isSettled()) {
            throw new IllegalStateException("the message has already been answered or released");
          }
          dropIfHeld();
          debt.refuse("was rejected: " + reason);
        });
  }

  /** Ends the handler's hold, and settles what the sender waits for. */
  void release(@Nullable Throwable failure) {
    if (!isHeld() && debt.isSettled()) {
      return;
    }
    // The text is made outside the lock, as toString is user code.
    String reason = failure == null ? null : "made its handler fail: " + failure;
    receives.driver.lock();
    try {
      dropIfHeld();
      debt.settle(reason);
    } finally {
      receives.driver.unlock();
    }
  }
}
