package dev.ucxjava.internal.engine;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;

import dev.ucxjava.internal.connect.Connector;
import dev.ucxjava.internal.connect.ManagedAddressBook;
import dev.ucxjava.internal.connect.ManagedHandshake;
import dev.ucxjava.internal.connection.Connection;
import dev.ucxjava.internal.connection.Failures;
import dev.ucxjava.internal.connection.FlowControl;
import dev.ucxjava.internal.connection.Settings;
import dev.ucxjava.internal.lane.Arrivals;
import dev.ucxjava.internal.lane.Arrivals.Standing;
import dev.ucxjava.internal.lane.Lane;
import dev.ucxjava.internal.lane.ManagedNetwork;
import dev.ucxjava.internal.lane.Network;
import dev.ucxjava.internal.lane.Transfer;
import dev.ucxjava.internal.remote.Exports;
import dev.ucxjava.internal.remote.ManagedLeasing;
import dev.ucxjava.internal.stream.ManagedStreams;
import dev.ucxjava.internal.transfer.InboundMessage;
import dev.ucxjava.internal.transfer.Mailbox;
import dev.ucxjava.internal.transfer.ManagedDialect;
import dev.ucxjava.internal.transfer.Receiver;
import dev.ucxjava.internal.transfer.Rejection;
import dev.ucxjava.internal.transfer.Transfers;
import dev.ucxjava.internal.transfer.WireFormat;
import dev.ucxjava.internal.transfer.WireFormat.Kind;
import org.jspecify.annotations.Nullable;

/** The wire of docs/protocol.md. Passes each message that arrives to the part that it is for. */
final class ManagedProtocol implements WireProtocol, ManagedNetwork.Sink {
  private final ManagedNetwork network;
  private final Transfers transfers;
  private final Mailbox mailbox;
  private final Receiver receiver;
  private final ManagedHandshake handshake;
  private final Parts parts;
  private final long maxMessageSize;

  ManagedProtocol(Foundation foundation) {
    Settings settings = foundation.settings();
    var terms =
        new ManagedNetwork.Terms(
            settings.secret(), settings.requireUcx(), settings.connectTimeout());
    this.network = foundation.networks().managed(terms, foundation.operations().later());
    this.transfers = foundation.transfers(network, new ManagedDialect());
    this.maxMessageSize = settings.maxMessageSize();
    this.mailbox = transfers.mailbox();
    this.receiver = transfers.receiver();
    this.handshake = new ManagedHandshake(transfers, foundation.context().slowdowns(), settings);
    Connector connector = foundation.connector(network, transfers, handshake);
    this.parts =
        foundation.complete(
            network,
            transfers,
            connector,
            new ManagedAddressBook(network, connector),
            new ManagedStreams(transfers, network.arrivals()),
            new ManagedLeasing(transfers.sender()));
    network.deliverTo(this);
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
  public boolean deliverAtOnce(Lane.User from, long tag, long address, long size) {
    Connection sender = (Connection) from;
    return !sender.isConnecting()
        && WireFormat.isValid(tag)
        && receiver.deliverAtOnce(sender, tag, address, size);
  }

  @Override
  public void tagArrived(Lane.User from, long tag, long size, long handle, Standing standing) {
    Connection sender = (Connection) from;
    String violation =
        sender.isConnecting() || !WireFormat.isValid(tag)
            ? "it sent a tag before its hello, or one that is out of range"
            : excessOf(sender, size, standing, WireFormat.isReply(tag));
    if (violation != null) {
      network.arrivals().drop(Arrivals.Form.TAGGED, handle);
      sender.end(Failures.violation(sender, violation));
    } else {
      receiver.arrived(sender, tag, size, handle, standing);
    }
  }

  @Override
  public void messageArrived(
      Lane.User from, long header, int headerSize, Standing standing, long handle, long size) {
    Arrivals.Form form =
        standing == Standing.WHOLE ? Arrivals.Form.EAGER : Arrivals.Form.RENDEZVOUS;
    Connection sender = (Connection) from;
    InboundMessage message = mailbox.describe(sender, 0, header, headerSize, form, handle, size);
    Kind kind = headerSize < Long.BYTES ? null : WireFormat.kindOf(message.word(0));
    String violation;
    if (kind == null || headerSize < kind.prefixSize()) {
      violation = "it sent a message of an unknown kind, or with too short a header";
    } else if (headerSize - kind.prefixSize() > transfers.limits().maxHeaderSize()) {
      violation = "it sent a header of " + (headerSize - kind.prefixSize()) + " bytes";
    } else if ((kind == Kind.HELLO) != sender.isConnecting()) {
      violation = "its hello is missing or came twice";
    } else {
      message.identify(kind, WireFormat.idOf(message.word(0)));
      violation =
          kind.isControl() ? obey(sender, kind, message) : excessOf(sender, size, standing, false);
      if (violation == null && !kind.isControl()) {
        mailbox.accept(message, standing);
        return;
      }
    }
    mailbox.drop(message);
    if (violation != null) {
      sender.end(Failures.violation(sender, violation));
    }
  }

  @Override
  public @Nullable Transfer accessAsked(
      Lane.User by, long lease, long offset, long size, boolean writes) {
    return parts.exports().accessAsked((Connection) by, lease, offset, size, writes);
  }

  /** Says which limit of our hello a message of that size breaks, if any, before it is held. */
  private @Nullable String excessOf(
      Connection sender, long size, Standing standing, boolean reply) {
    if (size > maxMessageSize) {
      return "it sent " + size + " bytes, over the maxMessageSize of " + maxMessageSize;
    }
    if (standing != Standing.OFFERED && !sender.flow().window().fitsOwn(size)) {
      return "it sent " + size + " bytes that need no receive, which is more than the window";
    }
    boolean free = reply && standing != Standing.WHOLE;
    return !free && Mailbox.creditOf(sender, standing).isPeerBlocked()
        ? "it sent a message without credit"
        : null;
  }

  /** Acts on a control message, and returns what is wrong with it, if anything. */
  private @Nullable String obey(Connection sender, Kind kind, InboundMessage message) {
    long argument = message.word(1);
    boolean hasOperand = message.headerSize() >= Long.BYTES;
    switch (kind) {
      case HELLO -> {
        return handshake.helloArrived(sender, message);
      }
      case CREDIT, ENVELOPES -> {
        FlowControl flow = sender.flow();
        if (!flow.regain(kind == Kind.CREDIT ? flow.window() : flow.envelopes(), argument)) {
          return "it granted a credit of " + argument;
        }
        transfers.sender().resume(sender);
      }
      case GOODBYE -> sender.goodbyeArrived(argument);
      case ACKNOWLEDGE -> sender.acknowledgementArrived(argument);
      case DONE -> sender.doneArrived();
      case REFUSAL -> {
        if (!hasOperand) {
          return "it refused a message without a code";
        }
        transfers.requests().refusalArrived(sender, argument, Rejection.decode(message.header()));
      }
      case RETRACT -> mailbox.retractionArrived(sender, argument);
      case CANCEL -> mailbox.cancelArrived(sender, argument);
      case ATTACH -> {
        if (!hasOperand) {
          return "it asked for a region without naming it";
        }
        if (!parts.exports().attachArrived(sender, argument, message.word(2))) {
          return "it holds more than " + Exports.MOST_LEASES + " regions at once";
        }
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
      case GRANT ->
          parts.imports().grantArrived(sender, argument, message.header().toArray(JAVA_BYTE));
      case REVOKE -> parts.imports().revokeArrived(sender, argument);
      case RELEASE -> parts.exports().releaseArrived(sender, argument);
      default -> throw new IllegalArgumentException(kind + " is no control message");
    }
    return null;
  }
}
