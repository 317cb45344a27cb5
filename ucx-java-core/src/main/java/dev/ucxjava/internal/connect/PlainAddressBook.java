package dev.ucxjava.internal.connect;

import dev.ucxjava.UcxException;
import dev.ucxjava.Wire;
import dev.ucxjava.internal.connection.Connection;
import dev.ucxjava.internal.connection.Owner;
import dev.ucxjava.internal.lane.Lane;
import dev.ucxjava.internal.lane.PlainNetwork;
import java.util.concurrent.Executor;
import java.util.concurrent.ThreadLocalRandom;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** An address is UCX's own. Each side dials for itself, and neither hears of the other's dial. */
public final class PlainAddressBook extends AddressBook {
  private final PlainNetwork network;
  private @Nullable PeerAddress own;

  public PlainAddressBook(PlainNetwork network, Connector connector) {
    super(connector, Wire.PLAIN);
    this.network = network;
  }

  @Override
  public PeerAddress publish(Function<Connection, ? extends Owner> owners, Executor exclusive) {
    if (own == null) {
      own =
          new PeerAddress(
              ThreadLocalRandom.current().nextLong(1, Long.MAX_VALUE),
              Wire.PLAIN,
              network.address());
    }
    return own;
  }

  @Override
  public @Nullable Connection connectionTo(PeerAddress peer) {
    return null;
  }

  @Override
  Lane laneTo(PeerAddress peer) {
    try {
      return network.connect(peer.raw());
    } catch (UcxException e) {
      throw new UcxException(
          "it is gone or shares no transport with this one: " + e.getMessage(), e.status());
    }
  }
}
