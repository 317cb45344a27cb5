package dev.ucxjava.internal.connect;

import dev.ucxjava.ConnectFailedException;
import dev.ucxjava.UcxStatus;
import dev.ucxjava.Wire;
import dev.ucxjava.internal.connection.Connection;
import dev.ucxjava.internal.connection.Owner;
import dev.ucxjava.internal.lane.Lane;
import java.util.concurrent.Executor;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** Connections by worker address. */
public abstract class AddressBook {
  private final Connector connector;
  private final Wire wire;

  AddressBook(Connector connector, Wire wire) {
    this.connector = connector;
    this.wire = wire;
  }

  /**
   * Gives this worker's address. From now on peers may dial it, and get their owners from there.
   * {@code exclusive} is as for {@link Connector#listen}.
   */
  public abstract PeerAddress publish(
      Function<Connection, ? extends Owner> owners, Executor exclusive);

  /** The connection to that worker, open or not, that a new one would have to share. */
  public abstract @Nullable Connection connectionTo(PeerAddress peer);

  /** Starts to connect to a worker to which {@link #connectionTo} has found none. */
  public final Connection connect(PeerAddress peer, Function<Connection, ? extends Owner> owners) {
    if (peer.wire() != wire) {
      throw new ConnectFailedException(
          "cannot connect to " + peer + ": it uses the other wire", UcxStatus.UNSUPPORTED);
    }
    Connection connection = connector.dial(peer.toString(), () -> laneTo(peer), owners);
    dialled(peer, connection);
    return connection;
  }

  abstract Lane laneTo(PeerAddress peer);

  void dialled(PeerAddress peer, Connection connection) {}
}
