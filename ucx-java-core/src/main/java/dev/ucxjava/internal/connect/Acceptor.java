package dev.ucxjava.internal.connect;

import dev.ucxjava.Wire;
import dev.ucxjava.internal.lane.Network;
import dev.ucxjava.internal.lane.Port;
import java.net.InetSocketAddress;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Executor;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** A listening socket, and the clients that wait there for an answer. */
public final class Acceptor {
  private enum State {
    LISTENING,
    /** It rejects all clients, and still holds its port. */
    STOPPED,
    CLOSED
  }

  private final Connector connector;
  private final Network network;
  private final Wire wire;
  private final Executor exclusive;
  private final Port port;
  private final ArrayDeque<Port.Client> unseen = new ArrayDeque<>();
  private final List<Port.Client> beingFiltered = new ArrayList<>();
  private final Set<PendingClient> passedOn = ConcurrentHashMap.newKeySet();
  private @Nullable Filter filter;
  private Consumer<PendingClient> taker = PendingClient::reject;
  private State state = State.LISTENING;

  private record Filter(Predicate<InetSocketAddress> admits, Executor outside) {}

  Acceptor(
      Connector connector,
      Network network,
      Function<Consumer<Port.Client>, Port> opener,
      Wire wire,
      Executor exclusive) {
    this.connector = connector;
    this.network = network;
    this.wire = wire;
    this.exclusive = exclusive;
    this.port = opener.apply(this::record);
  }

  public InetSocketAddress localAddress() {
    return port.localAddress();
  }

  /** Hands each admitted client to the taker, from inside the engine. */
  public void passOnTo(Consumer<PendingClient> taker) {
    this.taker = taker;
  }

  /** Admits only those that the user's predicate does, which is asked outside the engine. */
  public void filterWith(Predicate<InetSocketAddress> admits, Executor outside) {
    filter = new Filter(admits, outside);
  }

  /**
   * Stops listening. Connections that were accepted stay. The caller must not hold the engine,
   * which goes on while this waits for the clients that are on their way.
   */
  public void close() {
    exclusive.execute(this::stop);
    port.quiesce();
    exclusive.execute(this::freePort);
  }

  void screen() {
    for (Port.Client client = unseen.poll(); client != null; client = unseen.poll()) {
      InetSocketAddress address = client.address();
      if (state != State.LISTENING || address == null) {
        reject(client);
      } else if (filter == null) {
        admit(client, address);
      } else {
        ask(filter, client, address);
      }
    }
  }

  private void record(Port.Client client) {
    unseen.add(client);
    connector.clientCameTo(this);
  }

  private void ask(Filter asked, Port.Client client, InetSocketAddress address) {
    beingFiltered.add(client);
    asked.outside.execute(
        () -> {
          boolean admitted = false;
          try {
            admitted = asked.admits.test(address);
          } finally {
            boolean verdict = admitted;
            exclusive.execute(() -> decide(client, address, verdict));
          }
        });
  }

  private void decide(Port.Client client, InetSocketAddress address, boolean admitted) {
    if (!beingFiltered.remove(client)) {
      return;
    }
    if (admitted) {
      admit(client, address);
    } else {
      reject(client);
    }
  }

  /** Nothing that the client sent has been read until now. */
  private void admit(Port.Client client, InetSocketAddress address) {
    client.vet(
        () -> {
          if (state == State.LISTENING) {
            taker.accept(PendingClient.join(passedOn, client, address, wire));
          } else {
            reject(client);
          }
        });
  }

  private void reject(Port.Client client) {
    client.reject();
    network.socketClosed();
  }

  private void stop() {
    if (state == State.LISTENING) {
      state = State.STOPPED;
      beingFiltered.forEach(Port.Client::reject);
      beingFiltered.clear();
      PendingClient.rejectAll(passedOn);
      network.socketClosed();
      screen();
    }
  }

  private void freePort() {
    if (state == State.STOPPED) {
      state = State.CLOSED;
      screen();
      port.close();
      network.socketClosed();
      connector.closed(this);
    }
  }
}
