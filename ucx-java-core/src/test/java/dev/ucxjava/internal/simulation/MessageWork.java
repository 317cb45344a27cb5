package dev.ucxjava.internal.simulation;

import dev.ucxjava.Delivery;
import dev.ucxjava.EndpointClosedException;
import dev.ucxjava.MessageRejectedException;
import dev.ucxjava.MessageTooLargeException;
import dev.ucxjava.internal.connection.Operation;
import dev.ucxjava.internal.transfer.InboundMessage;
import dev.ucxjava.internal.transfer.ReceiveOperation;
import dev.ucxjava.internal.transfer.ReplyDebt;
import dev.ucxjava.internal.transfer.Transfers;
import dev.ucxjava.internal.transfer.WireFormat;
import java.util.ArrayList;
import java.util.List;

/** Active messages, which reach their handler in order, and the answers to those that want one. */
final class MessageWork implements Workload {
  /** The handler of id 0 is always there. This one comes and goes. */
  private static final int SECOND_ID = 1;

  private static final List<Delivery> DELIVERIES =
      List.of(Delivery.AUTOMATIC, Delivery.EAGER, Delivery.RENDEZVOUS);
  private static final List<WireFormat.Kind> KINDS =
      List.of(WireFormat.Kind.MESSAGE, WireFormat.Kind.REQUEST, WireFormat.Kind.CONFIRMED);

  private final End end;
  private final World world;
  private final Transfers transfers;
  private final List<Sent> incoming = new ArrayList<>();

  /** A message, and what its handler has made of it. */
  private final class Sent {
    final WireFormat.Kind kind = world.dice.pick(KINDS);
    final int id = world.dice.below(2);
    final Payload header =
        Payload.of(
            world.dice, world.dice.oneIn(30) ? 8000 : world.dice.among(0, 0, 5, 72, 112, 121));
    final Payload body = end.draw();
    final Payload reply = kind == WireFormat.Kind.REQUEST ? end.peer.draw() : new Payload(0, 0);
    boolean replied;
    boolean refused;

    /** Of a cancelled request, which may or may not reach its handler; otherwise 0. */
    long cancelledCorrelation;

    void answered(boolean replies) {
      replied = replies;
      refused = !replies;
    }

    @Override
    public String toString() {
      return kind + " " + id + " " + header + "+" + body;
    }
  }

  MessageWork(End end) {
    this.end = end;
    this.world = end.world;
    this.transfers = end.node.transfers;
  }

  @Override
  public void act() {
    if (world.dice.oneIn(10)) {
      setSecondHandler(!end.node.hasSecondHandler);
      return;
    }
    Sent sent = new Sent();
    List<Sent> queue = end.peer.messages.incoming;
    queue.add(sent);
    boolean oneWay = sent.kind == WireFormat.Kind.MESSAGE;
    try (Space data =
        Space.holding(world, oneWay ? Space.Shape.SCATTERED : Space.Shape.DEVICE, sent.body)) {
      Call call = new Call(end, "send", sent, "from", data).ifUnsent(() -> queue.remove(sent));
      call.watch(oneWay ? send(sent, data) : ask(sent, data, call));
    }
  }

  @Override
  public void collect() {
    setSecondHandler(true);
  }

  @Override
  public Object due() {
    return incoming.stream()
        .filter(each -> each.cancelledCorrelation == 0)
        .findFirst()
        .orElse(null);
  }

  void arrived(InboundMessage message) {
    ReplyDebt debt = new ReplyDebt(transfers);
    debt.incur(message);
    Sent sent =
        incoming.stream()
            .filter(each -> each.id == message.id())
            .filter(
                each ->
                    each.cancelledCorrelation == 0
                        || each.cancelledCorrelation == debt.correlation())
            .findFirst()
            .orElse(null);
    end.note("is given", sent);
    end.require(sent != null, "was given a message that was not sent, or one twice");
    end.require(
        sent.header.isIn(message.header()) && sent.body.size() == message.size(),
        "was given",
        message.headerSize(),
        "and",
        message.size(),
        "bytes in place of",
        sent);
    incoming.remove(sent);
    end.node.errands.add(() -> handle(message, debt, sent));
  }

  private Operation send(Sent sent, Space data) {
    Delivery delivery = world.dice.pick(DELIVERIES);
    return transfers
        .sender()
        .message(
            end.connection,
            sent.id,
            delivery,
            sent.header.bytes(),
            data.segment(),
            0,
            data.size,
            data.forSending());
  }

  private Operation ask(Sent sent, Space data, Call call) {
    Space target = Space.any(world, Space.Shape.NONE, sent.reply.size());
    ReceiveOperation reply = target.aimOrClaim(transfers.receiver().prepare());
    call.using(target)
        .ifWithdrawn(() -> sent.cancelledCorrelation = reply.tag())
        .mayFail(
            failure ->
                switch (failure) {
                  case MessageRejectedException _ -> sent.refused;
                  case MessageTooLargeException _ ->
                      sent.body.size() > end.peer.node.settings.maxMessageSize();
                  default -> false;
                })
        .then(_ -> requestEnded(sent, reply, target));
    return transfers
        .requests()
        .send(
            end.connection,
            sent.id,
            sent.kind == WireFormat.Kind.CONFIRMED,
            sent.header.bytes(),
            data.segment(),
            data.forSending(),
            reply);
  }

  private void requestEnded(Sent sent, ReceiveOperation reply, Space target) {
    Object name = new Trace.Words("the reply to", sent);
    if (reply.failure() != null) {
      if (sent.replied) {
        end.lose(name);
      }
      if (reply.isClaim() && reply.failure() instanceof EndpointClosedException) {
        // A claim does not wait for its request to go, but retracts it as a cancellation does.
        sent.cancelledCorrelation = reply.tag();
      }
      return;
    }
    end.require(sent.replied, "got a reply that was not sent, to", sent);
    if (reply.isClaim()) {
      Claim claim = new Claim(end, reply.claimed(), sent.reply, name);
      end.node.errands.add(() -> claim.fetch(() -> {}, () -> {}));
    } else {
      end.require(target.got(reply, sent.reply), "did not get", name);
    }
  }

  private void handle(InboundMessage message, ReplyDebt debt, Sent sent) {
    if (world.dice.oneIn(6)) {
      end.note("drops", sent);
      transfers.mailbox().drop(message);
      answer(debt, sent);
      return;
    }
    new Claim(end, message, sent.body, sent, () -> sent.cancelledCorrelation != 0)
        .fetch(() -> answer(debt, sent), () -> {});
  }

  private void answer(ReplyDebt debt, Sent sent) {
    if (sent.kind == WireFormat.Kind.MESSAGE || world.dice.oneIn(6)) {
      sent.answered(false);
      debt.settle(true);
    } else if (sent.kind == WireFormat.Kind.CONFIRMED) {
      sent.answered(end.connection.takesSends());
      debt.settle(false);
    } else {
      sent.answered(end.connection.takesSends());
      try (Space data = Space.holding(world, Space.Shape.DEVICE, sent.reply)) {
        new Call(end, "reply", sent.reply, "to", sent)
            .ifUnsent(() -> sent.answered(false))
            .watch(debt.reply(data.segment(), data.size, data.forSending()));
      }
    }
  }

  private void setSecondHandler(boolean wanted) {
    if (wanted != end.node.hasSecondHandler) {
      world.trace.add(null, end.node, wanted ? "sets" : "removes", "its second handler");
      end.node.hasSecondHandler = wanted;
      if (wanted) {
        transfers.mailbox().subscribe(SECOND_ID);
      } else {
        transfers.mailbox().unsubscribe(SECOND_ID);
      }
    }
  }
}
