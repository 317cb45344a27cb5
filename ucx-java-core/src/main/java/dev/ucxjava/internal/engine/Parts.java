package dev.ucxjava.internal.engine;

import dev.ucxjava.internal.connect.AddressBook;
import dev.ucxjava.internal.connect.Connector;
import dev.ucxjava.internal.connection.Connections;
import dev.ucxjava.internal.lane.Mapping;
import dev.ucxjava.internal.remote.Exports;
import dev.ucxjava.internal.remote.Imports;
import dev.ucxjava.internal.stream.FrameLists;
import dev.ucxjava.internal.stream.Streams;
import dev.ucxjava.internal.transfer.Transfers;

/** An engine's parts, from which a driver takes those that it calls. */
public record Parts(
    Transfers transfers,
    Connections connections,
    Connector connector,
    AddressBook addresses,
    Streams streams,
    FrameLists frames,
    Mapping.Source mappings,
    Exports exports,
    Imports imports) {}
