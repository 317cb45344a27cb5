package dev.ucxjava.internal.simulation;

import dev.ucxjava.internal.transfer.InboundMessage;
import dev.ucxjava.internal.transfer.ReceiveOperation;
import dev.ucxjava.internal.transfer.Receiver;
import java.util.function.BooleanSupplier;

/** A message that the user holds, and whose bytes it has yet to fetch. */
record Claim(
    End end, InboundMessage message, Payload body, Object name, BooleanSupplier wasCancelled) {
  Claim(End end, InboundMessage message, Payload body, Object name) {
    this(end, message, body, name, () -> false);
  }

  /** Fetches into memory of any shape, and runs {@code next} as an errand when that has ended. */
  void fetch(Runnable next, Runnable withdrawn) {
    Receiver receiver = end.node.transfers.receiver();
    Space target = Space.any(end.world, Space.Shape.NONE, body.size());
    new Call(end, "fetch of", name, "into", target)
        .mayFail(_ -> wasCancelled.getAsBoolean())
        .using(target)
        .ifWithdrawn(
            () -> {
              withdrawn.run();
              end.node.errands.add(next);
            })
        .then(
            done -> {
              if (done.failure() == null) {
                end.require(target.got((ReceiveOperation) done, body), "did not get", name);
              } else if (!wasCancelled.getAsBoolean()) {
                end.lose(name);
              }
              end.node.errands.add(next);
            })
        .watch(receiver.fetch(target.aim(receiver.prepare()), message));
  }
}
