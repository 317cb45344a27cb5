package dev.ucxjava.internal.transfer;

import dev.ucxjava.internal.connection.Connection;
import dev.ucxjava.internal.connection.Operation;
import dev.ucxjava.internal.connection.Outcome;
import dev.ucxjava.internal.memory.MemoryOwner;
import java.lang.foreign.MemorySegment;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** What the handler of an active message owes its sender. One object may serve many in turn. */
public final class ReplyDebt {
  private enum Debt {
    NONE,
    /** One-way, and so far not rejected. */
    OPTIONAL_REFUSAL,
    CONFIRMATION,
    REPLY
  }

  private final Transfers transfers;
  private final Requests requests;
  private @Nullable Connection sender;
  private int id;
  private long correlation;
  private boolean request;

  /** For one message it only ever turns to NONE, so it may be read without the engine's lock. */
  private Debt debt = Debt.NONE;

  public ReplyDebt(Transfers transfers) {
    this.transfers = transfers;
    this.requests = transfers.requests();
  }

  public void incur(InboundMessage message) {
    sender = message.sender();
    id = message.id();
    correlation = message.correlation();
    request = message.kind == WireFormat.Kind.REQUEST;
    boolean confirmed = message.kind == WireFormat.Kind.CONFIRMED;
    debt = request ? Debt.REPLY : confirmed ? Debt.CONFIRMATION : Debt.OPTIONAL_REFUSAL;
  }

  public @Nullable Connection sender() {
    return sender;
  }

  public int id() {
    return id;
  }

  /** What names the message in an answer, or 0 if its sender waits for none. */
  public long correlation() {
    return correlation;
  }

  public boolean isRequest() {
    return request;
  }

  public boolean isSettled() {
    return debt == Debt.NONE;
  }

  public boolean owesReply() {
    return debt == Debt.REPLY;
  }

  /** Throws unless a reply is owed, and returns to whom. */
  public Connection requireReplyOwed() {
    if (!owesReply() || sender == null) {
      throw new IllegalStateException(
          request
              ? "the request has already been answered or released"
              : "the message is no request; send an answer through sender()");
    }
    return sender;
  }

  /** The memory is as for the {@link Sender}. */
  public Operation reply(MemorySegment data, long size, @Nullable MemoryOwner memory) {
    Operation send = requests.reply(requireReplyOwed(), correlation, data, 0, size, memory);
    debt = Debt.NONE;
    return send;
  }

  /** Replies once the pool has room for a copy. Takes over the owners of some of the segments. */
  public Operation replyWhenThereIsRoom(List<MemorySegment> segments, List<MemoryOwner> owners) {
    return new WaitingReply(transfers, requireReplyOwed(), passOn(), segments, owners);
  }

  /** Leaves the answer to somebody else, and returns what {@link Requests#reply} needs for it. */
  public long passOn() {
    debt = Debt.NONE;
    return correlation;
  }

  /** Tells the sender what became of its message. */
  public void refuse(Rejection rejection) {
    debt = Debt.NONE;
    if (sender != null) {
      requests.refuse(sender, correlation, rejection);
    }
  }

  /** Pays what is still owed once the handler is done. */
  public void settle(boolean failed) {
    if (debt == Debt.CONFIRMATION && !failed && sender != null) {
      requests
          .reply(sender, correlation, MemorySegment.NULL, 0, 0, null)
          .attach(Outcome.IGNORED, 0);
    } else if (debt == Debt.CONFIRMATION || debt == Debt.REPLY) {
      refuse(failed ? Rejection.HANDLER_FAILED : Rejection.NO_REPLY);
    }
    debt = Debt.NONE;
  }
}
