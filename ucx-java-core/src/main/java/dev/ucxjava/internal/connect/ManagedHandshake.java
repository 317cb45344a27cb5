package dev.ucxjava.internal.connect;

import dev.ucxjava.internal.connection.Connection;
import dev.ucxjava.internal.connection.Settings;
import dev.ucxjava.internal.health.Slowdowns;
import dev.ucxjava.internal.transfer.InboundMessage;
import dev.ucxjava.internal.transfer.Sender;
import dev.ucxjava.internal.transfer.Transfers;
import dev.ucxjava.internal.transfer.WireFormat.Kind;
import java.lang.foreign.MemorySegment;
import org.jspecify.annotations.Nullable;

/** Opens a connection with a {@link Hello} each way, and sends its signals as control messages. */
public final class ManagedHandshake extends Handshake {
  private final Sender sender;
  private final Settings settings;

  public ManagedHandshake(Transfers transfers, Slowdowns slowdowns, Settings settings) {
    super(transfers.operations(), slowdowns);
    this.sender = transfers.sender();
    this.settings = settings;
  }

  /** Opens the connection with the peer's hello, or returns what is wrong with that. */
  public @Nullable String helloArrived(Connection from, InboundMessage message) {
    Hello hello;
    try {
      hello = Hello.decode(message.header());
    } catch (IllegalArgumentException e) {
      return e.getMessage();
    }
    from.flow().window().agree(settings.receiveWindow(), hello.window());
    from.flow().envelopes().agree(settings.envelopeBudget(), hello.envelopes());
    from.flow().limitMessagesTo(hello.maxMessageSize());
    from.liveness().watch(hello.peerTimeoutMillis());
    from.open();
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

          case CREDIT -> Kind.CREDIT;
          case ENVELOPES -> Kind.ENVELOPES;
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

  @Override
  void accepted(Connection connection) {
    dialled(connection);
  }

  private void sayHello(Connection to) {
    Hello hello =
        new Hello(
            settings.receiveWindow(),
            settings.maxMessageSize(),
            settings.peerTimeout().toMillis(),
            settings.envelopeBudget());
    sender.control(to, Kind.HELLO, 0, hello.encode());
  }
}
