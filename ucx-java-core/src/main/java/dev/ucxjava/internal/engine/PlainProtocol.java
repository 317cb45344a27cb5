package dev.ucxjava.internal.engine;

import dev.ucxjava.internal.connect.Connector;
import dev.ucxjava.internal.connect.PlainAddressBook;
import dev.ucxjava.internal.connect.PlainHandshake;
import dev.ucxjava.internal.connection.Connection;
import dev.ucxjava.internal.lane.Arrivals;
import dev.ucxjava.internal.lane.Lane;
import dev.ucxjava.internal.lane.Network;
import dev.ucxjava.internal.lane.PlainNetwork;
import dev.ucxjava.internal.remote.PlainLeasing;
import dev.ucxjava.internal.stream.PlainStreams;
import dev.ucxjava.internal.transfer.InboundMessage;
import dev.ucxjava.internal.transfer.Mailbox;
import dev.ucxjava.internal.transfer.PlainDialect;
import dev.ucxjava.internal.transfer.Receiver;
import dev.ucxjava.internal.transfer.Transfers;
import java.util.ArrayDeque;
import org.jspecify.annotations.Nullable;

/** The wire that adds nothing to UCP's, so that all that arrives is the user's. */
final class PlainProtocol implements WireProtocol, PlainNetwork.MessageSink, PlainNetwork.TagSink {
  private final PlainNetwork network;
  private final Mailbox mailbox;
  private final Receiver receiver;
  private final PlainStreams streams;
  private final Parts parts;

  /** The active messages that UCX has reported from inside its progress, and their senders. */
  private final ArrayDeque<InboundMessage> recorded = new ArrayDeque<>();

  PlainProtocol(Foundation foundation) {
    this.network = foundation.networks().plain(foundation.settings().peerFailureDetection());
    Transfers transfers = foundation.transfers(network, new PlainDialect());
    Connector connector =
        foundation.connector(
            network, transfers, new PlainHandshake(transfers, foundation.context().slowdowns()));
    this.mailbox = transfers.mailbox();
    this.receiver = transfers.receiver();
    this.streams = new PlainStreams(transfers, network);
    this.parts =
        foundation.complete(
            network,
            transfers,
            connector,
            new PlainAddressBook(network, connector),
            streams,
            new PlainLeasing(transfers.operations()));
    network.recordWith(this);
  }

  @Override
  public Network network() {
    return network;
  }

  @Override
  public Parts parts() {
    return parts;
  }

  @Override
  public boolean readArrivals() {
    boolean any = !recorded.isEmpty();
    for (InboundMessage message = recorded.poll(); message != null; message = recorded.poll()) {
      mailbox.accept(message, Arrivals.Standing.WHOLE);
    }
    any |= network.drainTags(this);
    return streams.drain() || any;
  }

  @Override
  public boolean arrived(
      Lane.@Nullable User from,
      int id,
      long header,
      int headerSize,
      Arrivals.Form form,
      long handle,
      long size) {
    recorded.add(mailbox.describe((Connection) from, id, header, headerSize, form, handle, size));
    return true;
  }

  @Override
  public void arrived(long tag, long size, long handle) {
    receiver.arrived(null, tag, size, handle, Arrivals.Standing.WHOLE);
  }
}
