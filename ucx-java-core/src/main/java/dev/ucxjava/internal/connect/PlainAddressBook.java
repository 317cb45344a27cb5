package dev.ucxjava.internal.connect;

import dev.ucxjava.internal.connection.Connection;
import dev.ucxjava.internal.connection.Connections;
import dev.ucxjava.internal.connection.Owner;
import dev.ucxjava.internal.connection.Settings;
import dev.ucxjava.internal.lane.Network;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** Each side dials for itself, and neither hears of the other's dial. */
public final class PlainAddressBook extends AddressBook {
  private final Handshake handshake;

  public PlainAddressBook(
      Network network, Connections connections, Settings settings, PlainHandshake handshake) {
    super(network, connections, settings);
    this.handshake = handshake;
  }

  @Override
  public PeerAddress publish(Function<Connection, ? extends Owner> owners) {
    return own();
  }

  @Override
  public void stopAccepting() {}

  @Override
  public @Nullable Connection connectionTo(PeerAddress peer) {
    return null;
  }

  @Override
  Connection dial(PeerAddress peer, Function<Connection, ? extends Owner> owners) {
    Connection connection = add(peer, owners);
    handshake.dialled(connection);
    return connection;
  }
}
