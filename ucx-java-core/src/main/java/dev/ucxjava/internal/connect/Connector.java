package dev.ucxjava.internal.connect;

import dev.ucxjava.ConnectFailedException;
import dev.ucxjava.UcxException;
import dev.ucxjava.UcxStatus;
import dev.ucxjava.internal.connection.Connection;
import dev.ucxjava.internal.connection.Connections;
import dev.ucxjava.internal.connection.Owner;
import dev.ucxjava.internal.connection.Settings;
import dev.ucxjava.internal.connection.StepRequest;
import dev.ucxjava.internal.lane.Lane;
import dev.ucxjava.internal.lane.Network;
import dev.ucxjava.internal.lane.Port;
import dev.ucxjava.internal.log.Log;
import dev.ucxjava.internal.os.SocketAddresses;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Executor;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Begins connections by socket address: dials, listens and accepts. */
public final class Connector {
  private final Network network;
  private final Connections connections;
  private final Handshake handshake;
  private final Settings settings;
  private final StepRequest step;

  /** Read without the engine's lock, by whoever closes them all. */
  private final Set<Acceptor> open = ConcurrentHashMap.newKeySet();

  /** Those with clients that nobody has looked at. */
  private final ArrayDeque<Acceptor> visited = new ArrayDeque<>();

  public Connector(
      Network network,
      Connections connections,
      Handshake handshake,
      Settings settings,
      StepRequest step) {
    this.network = network;
    this.connections = connections;
    this.handshake = handshake;
    this.settings = settings;
    this.step = step;
  }

  /** Starts to connect. The owner hears that the connection has opened or ended. */
  public Connection connect(
      InetSocketAddress address, Function<Connection, ? extends Owner> owners) {
    return connect(address, null, settings.connectTimeout(), owners);
  }

  /** As the other, from a local address if one is given, and with a timeout of its own. */
  public Connection connect(
      InetSocketAddress address,
      @Nullable InetSocketAddress from,
      Duration timeout,
      Function<Connection, ? extends Owner> owners) {
    return dial(
        SocketAddresses.format(address), timeout, () -> network.connect(address, from), owners);
  }

  /**
   * Listens. The caller goes on to say {@linkplain Acceptor#passOnTo who takes the clients}.
   *
   * @param exclusive runs an action with the engine to itself, for a caller that does not have it
   */
  public Acceptor listen(InetSocketAddress address, Executor exclusive) {
    return listen(onClient -> network.listen(address, onClient), exclusive);
  }

  /**
   * Accepts a client of any listener of the context.
   *
   * @throws ConnectFailedException if the client has left or been answered, or there is no room
   */
  public Connection accept(PendingClient client, Function<Connection, ? extends Owner> owners) {
    return accept(client, SocketAddresses.format(client.address()), owners);
  }

  private Connection accept(
      PendingClient client, String name, Function<Connection, ? extends Owner> owners) {
    if (client.wire() != settings.wire()) {
      throw new IllegalArgumentException("the client speaks the other wire, as its listener does");
    }
    if (connections.size() >= Connections.MOST) {
      client.reject();
      throw client.failure("the worker has all the endpoints it can have", UcxStatus.EXCEEDS_LIMIT);
    }

    Connection connection =
        connections.add(
            Connection.State.ACCEPTING,
            name,
            settings.connectTimeout(),
            () -> client.acceptInto(network),
            owners);
    handshake.accepted(connection);
    return connection;
  }

  /** As {@link #accept}, where nobody waits for the result. */
  public void acceptOrLog(PendingClient client, Function<Connection, ? extends Owner> owners) {
    var _ = acceptOrLog(client, SocketAddresses.format(client.address()), owners);
  }

  public Connections connections() {
    return connections;
  }

  /** Looks at the clients that have come since the last step. */
  public void screenClients() {
    for (Acceptor acceptor = visited.poll(); acceptor != null; acceptor = visited.poll()) {
      acceptor.screen();
    }
  }

  /** Closes every listener. The caller must not hold the engine. */
  public void closeListeners() {
    open.forEach(Acceptor::close);
  }

  Connection dial(String name, Supplier<Lane> maker, Function<Connection, ? extends Owner> owners) {
    return dial(name, settings.connectTimeout(), maker, owners);
  }

  private Connection dial(
      String name,
      Duration timeout,
      Supplier<Lane> maker,
      Function<Connection, ? extends Owner> owners) {
    Supplier<Lane> named =
        () -> {
          try {
            return maker.get();
          } catch (UcxException e) {
            throw new ConnectFailedException(
                "cannot connect to " + name + ": " + e.getMessage(), e.status());
          }
        };
    Connection connection =
        connections.add(Connection.State.DIALLING, name, timeout, named, owners);
    handshake.dialled(connection);
    return connection;
  }

  Acceptor listen(Function<Consumer<Port.Client>, Port> opener, Executor exclusive) {
    Acceptor acceptor = new Acceptor(this, network, opener, settings.wire(), exclusive);
    open.add(acceptor);
    return acceptor;
  }

  @Nullable Connection acceptOrLog(
      PendingClient client, String name, Function<Connection, ? extends Owner> owners) {
    try {
      return accept(client, name, owners);
    } catch (ConnectFailedException e) {
      String message = "A client was lost: " + e.getMessage();
      if (e.status() == UcxStatus.NO_RESOURCE) {
        Log.warn(message);
      } else {
        Log.info(message);
      }
      return null;
    }
  }

  void clientCameTo(Acceptor acceptor) {
    visited.add(acceptor);
    step.raise();
  }

  void closed(Acceptor acceptor) {
    open.remove(acceptor);
  }
}
