package dev.ucxjava.internal.engine;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static java.nio.charset.StandardCharsets.UTF_8;

import dev.ucxjava.internal.connect.ManagedAddressBook;
import dev.ucxjava.internal.connect.ManagedHandshake;
import dev.ucxjava.internal.connection.Connection;
import dev.ucxjava.internal.connection.Connections;
import dev.ucxjava.internal.connection.Failures;
import dev.ucxjava.internal.connection.Settings;
import dev.ucxjava.internal.lane.Arrivals;
import dev.ucxjava.internal.lane.Network;
import dev.ucxjava.internal.remote.Leasing;
import dev.ucxjava.internal.remote.ManagedLeasing;
import dev.ucxjava.internal.stream.ManagedStreams;
import dev.ucxjava.internal.stream.Streams;
import dev.ucxjava.internal.transfer.InboundMessage;
import dev.ucxjava.internal.transfer.Mailbox;
import dev.ucxjava.internal.transfer.ManagedDialect;
import dev.ucxjava.internal.transfer.TagReader;
import dev.ucxjava.internal.transfer.Transfers;
import dev.ucxjava.internal.transfer.WireFormat;
import dev.ucxjava.internal.transfer.WireFormat.Kind;
import org.jspecify.annotations.Nullable;

/** The wire of docs/protocol.md. Passes each message that arrives to the part that it is for. */
final class ManagedProtocol implements WireProtocol {
  private final Arrivals arrivals;
  private final Transfers transfers;
  private final Mailbox mailbox;
  private final Connections connections;
  private final ManagedHandshake handshake;
  private final ManagedAddressBook addresses;
  private final TagReader tags;
  private final Parts parts;

  /** We copy out of a batch ourselves, and only UCX can tell whether lent memory is a device's. */
  private final boolean takesBatches;

  ManagedProtocol(Foundation foundation) {
    Network network = foundation.network();
    Settings settings = foundation.settings();
    ContextCore context = foundation.context();
    this.arrivals = network.arrivals();
    this.takesBatches = network.movesOnlyHostMemory();
    this.transfers = foundation.transfers(new ManagedDialect());
    this.mailbox = transfers.mailbox();
    this.handshake =
        new ManagedHandshake(
            transfers, context.slowdowns(), settings, context.version(), takesBatches);
    this.connections = foundation.connections(transfers, handshake);
    this.addresses = new ManagedAddressBook(network, connections, settings, handshake, transfers);
    this.tags = new TagReader(arrivals, connections, mailbox, transfers.receiver());
    Streams streams = new ManagedStreams(transfers, arrivals);
    Leasing leasing = new ManagedLeasing(transfers.sender());
    this.parts =
        foundation.complete(transfers, connections, handshake, addresses, streams, leasing);
    arrivals.acceptMessages(WireFormat.MESSAGE_ID);
  }

  @Override
  public Parts parts() {
    return parts;
  }

  @Override
  public boolean isBehind() {
    return tags.isWithinBatch();
  }

  @Override
  public boolean readArrivals(boolean all) {
    boolean any = isBehind() || mailbox.hasRecorded();
    if (any) {
      readActiveMessages(all);
    }
    return (!isBehind() && tags.drain()) || any;
  }

  private void readActiveMessages(boolean all) {
    tags.readBatch(all);
    while (!isBehind()) {
      InboundMessage message = mailbox.takeRecorded();
      if (message == null) {
        return;
      }
      read(message);
      if (all) {
        // Heartbeats would wait too long behind batches that are read in shares.
        tags.readBatch(true);
      }
    }
  }

  private void read(InboundMessage message) {
    long first = message.headerSize() < Long.BYTES ? -1 : message.word(0);
    Kind kind = WireFormat.kindOf(first);
    if (kind != null) {
      message.identify(kind, WireFormat.idOf(first));
    }
    Connection sender = senderOf(message, kind, first);
    if (sender == null || sender.hasEnded()) {
      mailbox.drop(message);
      return;
    }
    String violation;
    if (kind == null || message.headerSize() < 0) {
      violation = "it sent a message of an unknown kind, or with too short a header";
    } else if ((kind == Kind.HELLO || kind == Kind.DIAL) != sender.isConnecting()) {
      violation = "its hello is missing or came twice";
    } else if (kind == Kind.BATCH && takesBatches && !message.isRendezvous()) {
      tags.beginBatch(sender, message);
      return;
    } else if (!kind.isControl()) {
      mailbox.accept(message, sender);
      return;
    } else {
      sender.liveness().heard();
      violation = obey(sender, kind, message);
    }
    mailbox.drop(message);
    if (violation != null) {
      sender.end(Failures.violation(sender, violation));
    }
  }

  private @Nullable Connection senderOf(InboundMessage message, @Nullable Kind kind, long first) {
    if (kind == Kind.DIAL) {
      return addresses.dialArrived(message);
    }
    return kind == Kind.HELLO
        ? (Connection) arrivals.tracedUser(message.trace())
        : connections.withId(WireFormat.senderOf(first));
  }

  /** Acts on a control message, and returns what is wrong with it, if anything. */
  private @Nullable String obey(Connection sender, Kind kind, InboundMessage message) {
    long argument = message.word(1);
    boolean hasOperand = message.headerSize() >= Long.BYTES;
    switch (kind) {
      case HELLO, DIAL -> {
        return handshake.helloArrived(sender, message);
      }
      case CREDIT -> {
        if (!sender.flow().grant(argument)) {
          return "it granted a credit of " + argument;
        }
        transfers.sender().resume(sender);
      }
      case GOODBYE -> sender.goodbyeArrived(argument);
      case ACKNOWLEDGE -> sender.acknowledgementArrived(argument);
      case DONE -> sender.doneArrived();
      case REFUSAL -> {
        String reason = new String(message.header().toArray(JAVA_BYTE), UTF_8);
        transfers.requests().refusalArrived(sender, argument, reason);
      }
      case ATTACH -> {
        if (!hasOperand) {
          return "it asked for a region without naming it";
        }
        parts.exports().attachArrived(sender, argument, message.word(2));
      }
      case ATOMIC -> {
        if (!parts.exports().atomicArrived(sender, argument, message.header())) {
          return "it asked for an atomic outside the regions that it may write to";
        }
      }
      case RESULT -> {
        if (!hasOperand || !parts.imports().resultArrived(sender, argument, message.word(2))) {
          return "it answered an atomic that nobody asked for";
        }
      }
      case BATCH -> {
        return "it sent a batch by rendezvous, or without leave";
      }
      case GRANT -> parts.imports().grantArrived(sender, argument);
      case REVOKE -> parts.imports().revokeArrived(sender, argument);
      case RELEASE -> parts.exports().releaseArrived(sender, argument);
      default -> {
        // A heartbeat has done its work by arriving.
      }
    }
    return null;
  }
}
