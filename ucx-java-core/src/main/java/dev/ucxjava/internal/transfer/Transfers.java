package dev.ucxjava.internal.transfer;

import dev.ucxjava.internal.connection.Operations;
import dev.ucxjava.internal.connection.Settings;
import dev.ucxjava.internal.lane.Arrivals;
import dev.ucxjava.internal.lane.Network;
import dev.ucxjava.internal.memory.BufferPool;
import dev.ucxjava.internal.memory.Payloads;

/** The parts that move one engine's messages, for the layers above to take what they need. */
public record Transfers(
    Dialect dialect,
    Limits limits,
    Payloads payloads,
    PoolQueue poolQueue,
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
    BufferPool pool = payloads.pool();
    PoolQueue queue = new PoolQueue(pool, network::wake);
    Sender sender = new Sender(operations, dialect, pool);
    Mailbox mailbox =
        new Mailbox(arrivals, dialect, operations.clock(), pool, settings.maxMessageSize(), reader);
    Fetcher fetcher =
        new Fetcher(operations, arrivals, dialect, mailbox, pool, queue, settings.peerTimeout());
    Receiver receiver =
        new Receiver(operations, dialect, mailbox, fetcher, sender, settings.maxMessageSize());
    return new Transfers(
        dialect,
        Limits.of(network),
        payloads,
        queue,
        operations,
        sender,
        mailbox,
        receiver,
        new Requests(sender, receiver, dialect));
  }
}
