package dev.ucxjava.internal.transfer;

import dev.ucxjava.internal.connection.Operations;
import dev.ucxjava.internal.connection.Settings;
import dev.ucxjava.internal.lane.Arrivals;
import dev.ucxjava.internal.lane.Network;
import dev.ucxjava.internal.memory.Payloads;

/** The parts that move one engine's messages, for the layers above to take what they need. */
public record Transfers(
    Dialect dialect,
    Limits limits,
    Payloads payloads,
    Operations operations,
    Sender sender,
    Mailbox mailbox,
    Receiver receiver,
    Requests requests) {

  public static Transfers of(
      Network network,
      Dialect dialect,
      Payloads payloads,
      Operations operations,
      Settings settings,
      Mailbox.Reader reader) {
    Arrivals arrivals = network.arrivals();
    Sender sender = new Sender(operations, dialect, payloads.pool());
    Mailbox mailbox =
        new Mailbox(arrivals, dialect, operations.clock(), settings.maxMessageSize(), reader);
    Receiver receiver =
        new Receiver(operations, arrivals, dialect, mailbox, payloads.pool(), settings);
    return new Transfers(
        dialect,
        Limits.of(network),
        payloads,
        operations,
        sender,
        mailbox,
        receiver,
        new Requests(sender, receiver));
  }
}
