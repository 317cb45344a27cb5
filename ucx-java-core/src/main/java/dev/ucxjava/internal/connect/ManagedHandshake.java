package dev.ucxjava.internal.connect;

import dev.ucxjava.UcxVersion;
import dev.ucxjava.internal.connection.Connection;
import dev.ucxjava.internal.connection.Settings;
import dev.ucxjava.internal.health.Slowdowns;
import dev.ucxjava.internal.log.Log;
import dev.ucxjava.internal.memory.BufferPool;
import dev.ucxjava.internal.transfer.BatchWriter;
import dev.ucxjava.internal.transfer.InboundMessage;
import dev.ucxjava.internal.transfer.Sender;
import dev.ucxjava.internal.transfer.Transfers;
import dev.ucxjava.internal.transfer.WireFormat;
import dev.ucxjava.internal.transfer.WireFormat.Kind;
import java.lang.foreign.MemorySegment;
import org.jspecify.annotations.Nullable;

/** Opens a connection with a {@link Hello} each way, and sends its signals as control messages. */
public final class ManagedHandshake extends Handshake {
  private final Sender sender;
  private final BufferPool pool;
  private final Settings settings;
  private final UcxVersion version;
  private final boolean takesBatches;

  public ManagedHandshake(
      Transfers transfers,
      Slowdowns slowdowns,
      Settings settings,
      UcxVersion version,
      boolean takesBatches) {
    super(transfers.operations(), slowdowns);
    this.sender = transfers.sender();
    this.pool = transfers.payloads().pool();
    this.settings = settings;
    this.version = version;
    this.takesBatches = takesBatches;
  }

  /** Opens the connection with the peer's hello, or returns what is wrong with that. */
  public @Nullable String helloArrived(Connection from, InboundMessage message) {
    if (from.state() == Connection.State.ACCEPTING) {
      // Even to a peer that is about to be refused, so that it too can name the mismatch.
      sayHello(from);
    }
    Hello hello;
    try {
      hello = Hello.decode(message.word(1), message.header());
    } catch (IllegalArgumentException e) {
      return e.getMessage();
    }
    if (hello.ucx().minor() != version.minor()) {
      Log.warn(
          from
              + " runs UCX "
              + hello.ucx()
              + " and this side "
              + version
              + "; mixed versions often fail or hang");
    }
    from.flow().agree(settings.receiveWindow(), hello.window(), hello.maxMessageSize());
    from.liveness().watch(hello.peerTimeoutMillis());
    from.open(hello.senderId(), hello.takesBatches() ? new BatchWriter(sender, pool, from) : null);
    announce(from);
    return null;
  }

  @Override
  public void send(Connection to, Signal signal, long argument) {
    Kind kind =
        switch (signal) {
          case GOODBYE -> Kind.GOODBYE;
          case ACKNOWLEDGE -> Kind.ACKNOWLEDGE;
          case DONE -> Kind.DONE;
          case HEARTBEAT -> Kind.HEARTBEAT;
          case CREDIT -> Kind.CREDIT;
        };
    sender.control(to, kind, argument, MemorySegment.NULL);
  }

  @Override
  public boolean mayLeave(Connection connection) {
    return true;
  }

  @Override
  public String explainLoss() {
    return "the peer died, aborted or was cut off";
  }

  @Override
  void dialled(Connection connection) {
    whenReady(connection, () -> sayHello(connection));
  }

  /** The client speaks first. */
  @Override
  void accepted(Connection connection) {}

  MemorySegment helloTo(Connection to) {
    long timeout = settings.peerTimeout().toMillis();
    return new Hello(
            to.id(),
            settings.receiveWindow(),
            settings.maxMessageSize(),
            timeout,
            version,
            takesBatches)
        .encode();
  }

  private void sayHello(Connection to) {
    sender.control(to, Kind.HELLO, WireFormat.VERSION, helloTo(to));
  }
}
