package dev.ucxjava.internal.transfer;

import dev.ucxjava.internal.connection.Connection;
import dev.ucxjava.internal.connection.Operation;
import dev.ucxjava.internal.connection.Outcome;
import dev.ucxjava.internal.memory.MemoryOwner;
import java.lang.foreign.MemorySegment;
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

  private final Requests requests;
  private @Nullable Connection sender;
  private int id;
  private long correlation;
  private boolean request;

  /** For one message it only ever turns to NONE, so it may be read without the engine's lock. */
  private Debt debt = Debt.NONE;

  public ReplyDebt(Requests requests) {
    this.requests = requests;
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
  public Operation reply(MemorySegment data, @Nullable MemoryOwner memory) {
    Operation send =
        requests.reply(requireReplyOwed(), correlation, data, 0, data.byteSize(), memory);
    debt = Debt.NONE;
    return send;
  }

  /** Leaves the reply to the caller, and returns what {@link Requests#reply} needs for it. */
  public long passOn() {
    debt = Debt.NONE;
    return correlation;
  }

  /** Tells the sender what became of its message. The reason continues "active message 7". */
  public void refuse(String reason) {
    debt = Debt.NONE;
    if (sender != null) {
      requests.refuse(sender, correlation, "active message " + id + " " + reason);
    }
  }

  /** Pays what is still owed once the handler is done; it has failed unless the reason is null. */
  public void settle(@Nullable String failure) {
    if (debt == Debt.CONFIRMATION && failure == null && sender != null) {
      requests
          .reply(sender, correlation, MemorySegment.NULL, 0, 0, null)
          .attach(Outcome.IGNORED, 0);
    } else if (debt == Debt.CONFIRMATION || debt == Debt.REPLY) {
      refuse(failure == null ? "was released by its handler without a reply" : failure);
    }
    debt = Debt.NONE;
  }
}
