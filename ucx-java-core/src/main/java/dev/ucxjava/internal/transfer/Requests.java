package dev.ucxjava.internal.transfer;

import dev.ucxjava.Delivery;
import dev.ucxjava.MessageRejectedException;
import dev.ucxjava.UcxException;
import dev.ucxjava.internal.connection.Connection;
import dev.ucxjava.internal.connection.Operation;
import dev.ucxjava.internal.connection.Outcome;
import dev.ucxjava.internal.log.Log;
import dev.ucxjava.internal.memory.MemoryOwner;
import java.lang.foreign.MemorySegment;
import org.jspecify.annotations.Nullable;

/** Requests and their replies. A reply is a tag message, whose tag the request names. */
public final class Requests {
  private final Sender sender;
  private final Receiver receiver;
  private long lastCorrelation;

  public Requests(Sender sender, Receiver receiver) {
    this.sender = sender;
    this.receiver = receiver;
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
    Operation send =
        sender.tagged(to, WireFormat.replyTag(correlation), body, offset, size, memory);
    UcxException failure = send.failure();
    if (failure != null) {
      // The peer's future must end all the same.
      sender.refuse(to, correlation, "the reply could not be sent: " + failure.getMessage());
    }
    return send;
  }

  /** The peer has said that it did not handle a message. */
  public void refusalArrived(Connection from, long correlation, String text) {
    String reason = "at " + from + ", " + text;
    if (correlation == 0) {
      // It stays one line of the log, whatever the peer has put in it.
      Log.warn("A message was not handled: " + reason.replaceAll("\\p{Cntrl}", " "));
    } else {
      receiver.failWaiting(
          from, WireFormat.replyTag(correlation), new MessageRejectedException(reason));
    }
  }

  void refuse(Connection to, long correlation, String text) {
    sender.refuse(to, correlation, text);
  }
}
