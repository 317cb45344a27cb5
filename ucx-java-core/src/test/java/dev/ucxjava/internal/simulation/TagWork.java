package dev.ucxjava.internal.simulation;

import dev.ucxjava.MessageTruncatedException;
import dev.ucxjava.internal.memory.MemoryOwner;
import dev.ucxjava.internal.transfer.ReceiveOperation;
import dev.ucxjava.internal.transfer.Receiver;
import dev.ucxjava.internal.transfer.SendForm;
import dev.ucxjava.internal.transfer.Sender;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;

/** Tag messages: a receive gets the oldest that it accepts, and a message the oldest receive. */
final class TagWork implements Workload {
  private static final int TAGS = 4;
  private static final long ANY_TAG = -TAGS;

  private final End end;
  private final World world;
  private final List<Sent> incoming = new ArrayList<>();

  private final Returns<Sent> returns = new Returns<>();
  private final Set<Sent> completed = new HashSet<>();

  private record Sent(int number, long tag, Payload payload) {}

  /** A pending receive. Its source is null if it is for any sender. */
  static final class Receive {
    private final End source;
    private final long tag;
    private final long mask;
    private ReceiveOperation operation;
    private Sent message;

    private Receive(End source, long tag, long mask) {
      this.source = source;
      this.tag = tag;
      this.mask = mask;
    }

    private boolean accepts(End at, Sent sent) {
      return (source == null || source.equals(at)) && ((tag ^ sent.tag) & mask) == 0;
    }
  }

  TagWork(End end) {
    this.end = end;
    this.world = end.world;
  }

  @Override
  public void act() {
    Dice dice = world.dice;
    if (dice.oneIn(20)) {
      new Call(end, "flush").watch(end.node.transfers.sender().flush(end.connection));
    } else if (dice.oneIn(2) || end.node.receives.size() > 40) {
      send(new Sent(world.nextNumber(), dice.below(TAGS), end.draw()));
    } else {
      long mask = dice.among(ReceiveOperation.EXACT, ReceiveOperation.EXACT, -2, ANY_TAG);
      receive(new Receive(dice.oneIn(4) ? null : end, dice.below(TAGS), mask));
    }
  }

  @Override
  public void collect() {
    long waiting =
        end.node.receives.stream()
            .filter(each -> end.equals(each.source) && each.mask == ANY_TAG && each.message == null)
            .count();
    for (long count = incoming.size() + returns.due().size() - waiting; count > 0; count--) {
      receive(new Receive(end, 0, ANY_TAG));
    }
  }

  @Override
  public Object due() {
    return Stream.concat(incoming.stream(), returns.due().stream()).findFirst().orElse(null);
  }

  /** A send that has completed needs nothing more of its sender. */
  void takeCompleted() {
    Sent missing = null;
    // A receive may give its message back, or be taken by one that was.
    for (int round = 0; round < 50; round++) {
      collect();
      world.runDry();
      pairAll();
      Stream<Sent> matched = end.node.receives.stream().map(receive -> receive.message);
      missing =
          Stream.concat(incoming.stream(), matched)
              .filter(completed::contains)
              .findFirst()
              .orElse(null);
      if (missing == null) {
        return;
      }
    }
    end.require(false, "cannot have", missing, "although its send has completed");
  }

  private void send(Sent sent) {
    end.peer.tags.incoming.add(sent);
    Sender sender = end.node.transfers.sender();
    boolean synchronous = world.dice.oneIn(8);
    try (Space data = Space.holding(world, Space.Shape.SCATTERED, sent.payload)) {
      Call call = new Call(end, synchronous ? "synchronous send" : "send", sent, "from", data);
      MemoryOwner memory = data.forSending();
      call.ifUnsent(() -> end.peer.tags.forget(sent))
          .then(
              done -> {
                if (done.failure() == null) {
                  end.peer.tags.completed.add(sent);
                }
              })
          .watch(
              synchronous
                  ? sender.body(
                      end.connection,
                      SendForm.SYNCHRONOUS,
                      sent.tag,
                      data.segment(),
                      0,
                      data.size,
                      memory)
                  : sender.tagged(end.connection, sent.tag, data.segment(), 0, data.size, memory));
    }
  }

  /** A retraction also reaches a message that a withdrawn receive has given back. */
  private void forget(Sent sent) {
    incoming.remove(sent);
    returns.forget(sent);
  }

  private void receive(Receive receive) {
    long room =
        Stream.concat(incoming.stream(), returns.due().stream())
            .mapToLong(sent -> sent.payload.size())
            .max()
            .orElse(300);
    Space target =
        Space.any(world, Space.Shape.NONE, world.dice.oneIn(8) ? end.draw().size() : room);
    Receiver receiver = end.node.transfers.receiver();
    boolean fromAny = receive.source == null;
    Call call =
        new Call(
            end,
            "receive",
            fromAny ? "any" : "its",
            receive.tag,
            "mask",
            receive.mask,
            "into",
            target);
    receive.operation = target.aimOrClaim(receiver.prepare());
    end.node.receives.add(receive);
    call.awaitingPeer(fromAny)
        .using(target)
        .mayFail(MessageTruncatedException.class::isInstance)
        .ifWithdrawn(() -> leave(receive, null))
        .then(_ -> leave(receive, target))
        .watch(
            receiver.postAndRead(
                receive.operation, fromAny ? null : end.connection, receive.tag, receive.mask));
  }

  /** The target is null if the receive was withdrawn. */
  private void leave(Receive receive, Space target) {
    pairAll();
    end.node.receives.remove(receive);
    ReceiveOperation done = receive.operation;
    if (receive.message == null) {
      end.require(target == null || done.failure() != null, "received without a message");
      return;
    }
    End at = End.of(done.sender());
    Sent sent = receive.message;
    if (target == null) {
      at.tags.returns.withdrawn(receive, sent);
    } else if (!(done.failure() == null || done.failure() instanceof MessageTruncatedException)) {
      at.lose(sent);
    } else if (done.isClaim()) {
      Claim claim = new Claim(at, done.claimed(), sent.payload, sent);
      end.node.errands.add(() -> at.tags.fetchOrGiveBack(receive, claim, sent));
    } else {
      at.require(target.got(done, sent.payload), "did not get", sent);
    }
  }

  /** The one reordering that is allowed: a message that is given back regains its place. */
  private void fetchOrGiveBack(Receive receive, Claim claim, Sent sent) {
    // A failed peer's older messages may have been dropped, unknown to the model.
    if (end.connection.failure() != null || world.dice.oneIn(2)) {
      claim.fetch(() -> {}, () -> returns.withdrawn(receive, sent));
      return;
    }
    end.note("gives back", sent);
    pairAll();
    returns.forget(sent);
    incoming.add((int) incoming.stream().filter(each -> each.number < sent.number).count(), sent);
    end.node.transfers.receiver().giveBack(claim.message());
  }

  /** Gives each receive that the engine has matched the message that it ought to have. */
  private void pairAll() {
    List<Receive> unmatched = new ArrayList<>();
    for (Receive receive : end.node.receives) {
      if (!receive.operation.isMatched()) {
        unmatched.add(receive);
      } else if (receive.message == null) {
        End at = End.of(receive.operation.sender());
        List<Sent> queue = at.tags.incoming;
        Sent sent =
            at.tags.returns.match(
                receive,
                receive.operation.messageOrder(),
                () ->
                    queue.stream()
                        .filter(each -> receive.accepts(at, each))
                        .findFirst()
                        .orElse(null));
        at.require(sent != null, "matched a message that was not sent, or one twice");
        at.require(sent.tag == receive.operation.tag(), "matched a later message than", sent);
        at.require(
            unmatched.stream().noneMatch(older -> older.accepts(at, sent)),
            "passed over an older receive for",
            sent);
        queue.remove(sent);
        receive.message = sent;
      }
    }
  }
}
