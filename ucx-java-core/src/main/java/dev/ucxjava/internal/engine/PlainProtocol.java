package dev.ucxjava.internal.engine;

import dev.ucxjava.internal.connect.AddressBook;
import dev.ucxjava.internal.connect.PlainAddressBook;
import dev.ucxjava.internal.connect.PlainHandshake;
import dev.ucxjava.internal.connection.Connection;
import dev.ucxjava.internal.connection.Connections;
import dev.ucxjava.internal.lane.Arrivals;
import dev.ucxjava.internal.lane.Network;
import dev.ucxjava.internal.remote.Leasing;
import dev.ucxjava.internal.remote.PlainLeasing;
import dev.ucxjava.internal.stream.PlainStreams;
import dev.ucxjava.internal.transfer.Mailbox;
import dev.ucxjava.internal.transfer.PlainDialect;
import dev.ucxjava.internal.transfer.Receiver;
import dev.ucxjava.internal.transfer.Transfers;

/** The wire that adds nothing to UCP's, so that all that arrives is the user's. */
final class PlainProtocol implements WireProtocol {
  private final Arrivals arrivals;
  private final Mailbox mailbox;
  private final Receiver receiver;
  private final PlainStreams streams;
  private final Parts parts;

  PlainProtocol(Foundation foundation) {
    Network network = foundation.network();
    Transfers transfers = foundation.transfers(new PlainDialect());
    PlainHandshake handshake = new PlainHandshake(transfers, foundation.context().slowdowns());
    Connections connections = foundation.connections(transfers, handshake);
    AddressBook addresses =
        new PlainAddressBook(network, connections, foundation.settings(), handshake);
    Leasing leasing = new PlainLeasing(transfers.operations());
    this.arrivals = network.arrivals();
    this.mailbox = transfers.mailbox();
    this.receiver = transfers.receiver();
    this.streams = new PlainStreams(transfers, arrivals);
    this.parts =
        foundation.complete(transfers, connections, handshake, addresses, streams, leasing);
  }

  @Override
  public Parts parts() {
    return parts;
  }

  @Override
  public boolean isBehind() {
    return false;
  }

  @Override
  public boolean readArrivals(boolean all) {
    boolean any = mailbox.hasRecorded();
    for (var message = mailbox.takeRecorded(); message != null; message = mailbox.takeRecorded()) {
      mailbox.accept(message, (Connection) arrivals.tracedUser(message.trace()));
    }
    for (long handle = arrivals.takeTagged(); handle != 0; handle = arrivals.takeTagged()) {
      receiver.arrived(
          null, arrivals.takenTag(), arrivals.takenSize(), Arrivals.Form.TAGGED, handle);
      any = true;
    }
    return streams.drain() || any;
  }
}
