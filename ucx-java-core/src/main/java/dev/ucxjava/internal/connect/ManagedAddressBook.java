package dev.ucxjava.internal.connect;

import dev.ucxjava.Wire;
import dev.ucxjava.internal.connection.Connection;
import dev.ucxjava.internal.connection.Owner;
import dev.ucxjava.internal.connection.Subscriber;
import dev.ucxjava.internal.lane.Lane;
import dev.ucxjava.internal.lane.ManagedNetwork;
import java.util.HashMap;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.Executor;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** An address names a port of the worker's own. Two workers have one such connection at a time. */
public final class ManagedAddressBook extends AddressBook {
  private final ManagedNetwork network;
  private final Connector connector;
  private final Map<Long, Connection> byWorker = new HashMap<>();
  private @Nullable PeerAddress own;

  public ManagedAddressBook(ManagedNetwork network, Connector connector) {
    super(connector, Wire.MANAGED);
    this.network = network;
    this.connector = connector;
  }

  @Override
  public PeerAddress publish(Function<Connection, ? extends Owner> owners, Executor exclusive) {
    if (own == null) {
      Acceptor acceptor =
          connector.listen(
              onClient -> {
                ManagedNetwork.Published published = network.publish(onClient);
                own = new PeerAddress(network.number(), Wire.MANAGED, published.address());
                return published.port();
              },
              exclusive);
      acceptor.passOnTo(client -> dialArrived(client, owners));
    }
    return Objects.requireNonNull(own);
  }

  @Override
  public @Nullable Connection connectionTo(PeerAddress peer) {
    return byWorker.get(peer.worker());
  }

  @Override
  Lane laneTo(PeerAddress peer) {
    return peer.worker() == network.number() ? network.loop() : network.connect(peer.raw());
  }

  @Override
  void dialled(PeerAddress peer, Connection connection) {
    note(peer.worker(), connection);
  }

  private void dialArrived(PendingClient client, Function<Connection, ? extends Owner> owners) {
    long peer = client.number();

    Connection known = byWorker.get(peer);
    if (known != null && client.settleCrossing(network, known.lane())) {
      return;
    }
    Connection accepted = connector.acceptOrLog(client, PeerAddress.nameOf(peer), owners);
    if (accepted == null) {
      return;
    }
    if (known == null || !(known.isConnecting() || known.takesSends())) {
      note(peer, accepted);
    } else {
      // It may be a dial that has lost a crossing, and that never opens.
      accepted.subscribe(
          new Subscriber() {
            @Override
            public void opened() {
              note(peer, accepted);
            }

            @Override
            public void ended() {}
          });
    }
  }

  private void note(long worker, Connection connection) {
    byWorker.put(worker, connection);
    connection.subscribe(() -> byWorker.remove(worker, connection));
  }
}
