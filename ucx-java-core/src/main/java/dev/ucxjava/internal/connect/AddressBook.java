package dev.ucxjava.internal.connect;

import dev.ucxjava.ConnectFailedException;
import dev.ucxjava.UcxException;
import dev.ucxjava.UcxStatus;
import dev.ucxjava.internal.connection.Connection;
import dev.ucxjava.internal.connection.Connections;
import dev.ucxjava.internal.connection.Owner;
import dev.ucxjava.internal.connection.Settings;
import dev.ucxjava.internal.lane.Lane;
import dev.ucxjava.internal.lane.Network;
import java.util.concurrent.ThreadLocalRandom;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** Connections by worker address. The network does not tell the other side of one. */
public abstract class AddressBook {
  private final Network network;
  private final Connections connections;
  private final Settings settings;
  private @Nullable PeerAddress own;

  AddressBook(Network network, Connections connections, Settings settings) {
    this.network = network;
    this.connections = connections;
    this.settings = settings;
  }

  /** Gives this worker's address. From now on peers may dial it, and get owners from there. */
  public abstract PeerAddress publish(Function<Connection, ? extends Owner> owners);

  public abstract void stopAccepting();

  /** The connection to that worker, open or not, that a new one would have to share. */
  public abstract @Nullable Connection connectionTo(PeerAddress peer);

  /** Starts to connect to a worker to which {@link #connectionTo} has found none. */
  public final Connection connect(PeerAddress peer, Function<Connection, ? extends Owner> owners) {
    if (peer.wire() != settings.wire()) {
      throw new ConnectFailedException(
          "cannot connect to " + peer + ": it uses the other wire", UcxStatus.UNSUPPORTED);
    }
    return dial(peer, owners);
  }

  abstract Connection dial(PeerAddress peer, Function<Connection, ? extends Owner> owners);

  final Connection add(PeerAddress peer, Function<Connection, ? extends Owner> owners) {
    String name = peer.worker() == 0 ? null : peer.toString();
    return connections.add(
        Connection.State.DIALLING, name, settings.connectTimeout(), () -> laneTo(peer), owners);
  }

  Lane laneTo(PeerAddress peer) {
    try {
      return network.connect(peer.raw());
    } catch (UcxException e) {
      throw new ConnectFailedException(
          "cannot connect to "
              + peer
              + ", which is gone or shares no transport with this one: "
              + e.getMessage(),
          e.status());
    }
  }

  final PeerAddress own() {
    if (own == null) {
      long number = ThreadLocalRandom.current().nextLong(1, Long.MAX_VALUE);
      own = new PeerAddress(number, settings.wire(), network.address());
    }
    return own;
  }
}
