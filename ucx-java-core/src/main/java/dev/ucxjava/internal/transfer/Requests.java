package dev.ucxjava.internal.transfer;

import dev.ucxjava.Delivery;
import dev.ucxjava.MessageRejectedException;
import dev.ucxjava.internal.connection.Connection;
import dev.ucxjava.internal.connection.Operation;
import dev.ucxjava.internal.connection.Outcome;
import dev.ucxjava.internal.log.Log;
import dev.ucxjava.internal.memory.MemoryOwner;
import dev.ucxjava.internal.memory.Scattered;
import java.lang.foreign.MemorySegment;
import org.jspecify.annotations.Nullable;

/** Requests and their replies. A reply is a tag message, whose tag the request names. */
public final class Requests {
  /** In a refusal, it stands for every request that has had no answer and will get none. */
  private static final long ALL_UNANSWERED = -1;

  private final Sender sender;
  private final Receiver receiver;
  private final Dialect dialect;
  private long lastCorrelation;

  Requests(Sender sender, Receiver receiver, Dialect dialect) {
    this.sender = sender;
    this.receiver = receiver;
    this.dialect = dialect;
  }

  /**
   * Sends an active message, and starts {@code reply} as the receive of its answer. That stands for
   * both from then on. The memory is as for the {@link Sender}.
   *
   * @param confirmed whether the end of the peer's handler is answer enough
   */
  public ReceiveOperation send(
      Connection to,
      int id,
      boolean confirmed,
      MemorySegment header,
      MemorySegment body,
      @Nullable MemoryOwner memory,
      ReceiveOperation reply) {
    long tag = WireFormat.replyTag(++lastCorrelation);
    receiver.post(reply, to, tag, ReceiveOperation.EXACT);
    WireFormat.Kind kind = confirmed ? WireFormat.Kind.CONFIRMED : WireFormat.Kind.REQUEST;
    Operation send;
    try {
      send =
          sender.message(
              to, kind, id, tag, Delivery.AUTOMATIC, header, body, 0, body.byteSize(), memory);
    } catch (RuntimeException e) {
      reply.discard();
      throw e;
    }
    if (reply.isOver()) {
      send.attach(Outcome.IGNORED, 0);
    } else if (!send.disposeIfDone()) {
      SentRequest sent = new SentRequest(send);
      reply.follow(sent);
      send.attach(sent, 0);
    }
    return reply;
  }

  /** Sends the answer to the request with that correlation. */
  public Operation reply(
      Connection to,
      long correlation,
      MemorySegment body,
      long offset,
      long size,
      @Nullable MemoryOwner memory) {
    return refuseIfFailed(
        to,
        correlation,
        sender.reply(to, WireFormat.replyTag(correlation), body, offset, size, memory));
  }

  Operation delayedReply(Connection to, long correlation, Scattered copy) {
    return refuseIfFailed(
        to, correlation, sender.delayedReply(to, WireFormat.replyTag(correlation), copy));
  }

  private Operation refuseIfFailed(Connection to, long correlation, Operation send) {
    if (send.failure() != null) {
      // The peer's future must end all the same.
      refuse(to, correlation, Rejection.REPLY_FAILED);
    }
    return send;
  }

  /** The peer has said that it did not handle a message. */
  public void refusalArrived(Connection from, long correlation, Rejection rejection) {
    if (rejection.code() == MessageRejectedException.CLOSED) {
      from.peerDrains(correlation == ALL_UNANSWERED);
    }
    if (correlation == 0) {
      Log.warn("A message was not handled: " + rejection.toException(from).getMessage());
    } else if (correlation != ALL_UNANSWERED) {
      receiver.failWaiting(from, WireFormat.replyTag(correlation), rejection.toException(from));
    }
  }

  /** Tells a peer that no handler has seen, or will see, the requests that have had no answer. */
  public void refuseTheRest(Connection to) {
    refuse(to, ALL_UNANSWERED, Rejection.CLOSED);
  }

  /**
   * Tells a peer that its message was not handled, if the wire can.
   *
   * @param correlation the message's, or 0 if the peer waits for no answer
   */
  void refuse(Connection to, long correlation, Rejection rejection) {
    if (dialect.hasControl()) {
      sender.control(to, WireFormat.Kind.REFUSAL, correlation, rejection.encode());
    }
  }
}
