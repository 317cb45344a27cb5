package dev.ucxjava.internal.engine;

import dev.ucxjava.internal.connect.AddressBook;
import dev.ucxjava.internal.connect.Connector;
import dev.ucxjava.internal.connect.Handshake;
import dev.ucxjava.internal.connection.Connections;
import dev.ucxjava.internal.connection.Operations;
import dev.ucxjava.internal.connection.Settings;
import dev.ucxjava.internal.connection.StepRequest;
import dev.ucxjava.internal.lane.Network;
import dev.ucxjava.internal.lane.Networks;
import dev.ucxjava.internal.remote.Exports;
import dev.ucxjava.internal.remote.Imports;
import dev.ucxjava.internal.remote.Leasing;
import dev.ucxjava.internal.stream.FrameLists;
import dev.ucxjava.internal.stream.Streams;
import dev.ucxjava.internal.transfer.Dialect;
import dev.ucxjava.internal.transfer.Mailbox;
import dev.ucxjava.internal.transfer.Transfers;

/** What the parts of an engine are built on, whichever wire it speaks. */
record Foundation(
    ContextCore context,
    Networks networks,
    Settings settings,
    Operations operations,
    StepRequest step,
    Mailbox.Reader reader) {

  Transfers transfers(Network network, Dialect dialect) {
    return Transfers.of(network, dialect, context.payloads(), operations, settings, reader);
  }

  Connector connector(Network network, Transfers transfers, Handshake handshake) {
    Connections connections =
        new Connections(
            settings, operations.clock(), step, handshake, transfers.mailbox()::dropAllOf);
    return new Connector(network, connections, handshake, settings, step);
  }

  /** Adds the parts that are the same on both wires to those that are not. */
  Parts complete(
      Network network,
      Transfers transfers,
      Connector connector,
      AddressBook addresses,
      Streams streams,
      Leasing leasing) {
    return new Parts(
        transfers,
        connector.connections(),
        connector,
        addresses,
        streams,
        new FrameLists(transfers),
        network.mappings(),
        new Exports(transfers, leasing, settings.closeTimeout()),
        new Imports(transfers, leasing, step, settings.closeTimeout()));
  }
}
