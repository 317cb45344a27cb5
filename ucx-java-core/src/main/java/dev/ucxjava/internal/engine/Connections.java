package dev.ucxjava.internal.engine;

import dev.ucxjava.CloseTimeoutException;
import dev.ucxjava.ConnectFailedException;
import dev.ucxjava.Transport;
import dev.ucxjava.UcxException;
import dev.ucxjava.UcxStatus;
import dev.ucxjava.internal.engine.Connection.PeerState;
import dev.ucxjava.internal.engine.Connection.State;
import dev.ucxjava.internal.engine.WireFormat.Kind;
import dev.ucxjava.internal.jfr.Flight;
import dev.ucxjava.internal.ucx.SocketAddresses;
import dev.ucxjava.internal.ucx.UcpConnectionRequest;
import dev.ucxjava.internal.ucx.UcpEndpoint;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** An engine's connections: how they begin, are found, are watched and end. */
public final class Connections {
  /** How long the parts of a message that are already on this host get to come in. */
  static final Duration GRACE = Duration.ofMillis(200);

  /** More steps than a shared-memory queue has entries. */
  private static final int MOST_STEPS_AFTER_LOSS = 4096;

  private final Engine engine;
  private final Map<Long, Connection> live = new HashMap<>();
  private final List<Connection> lost = new ArrayList<>();

  /**
   * Ended connections whose endpoints are closed once UCX has run dry. It may set a flush aside for
   * its next step, and crashes there if a close has freed the endpoint.
   */
  private final List<Connection> unclosed = new ArrayList<>();

  /** Ended connections that still have messages to be received, oldest first. */
  private final List<Connection> lingering = new ArrayList<>();

  private @Nullable Connection[] byId = new Connection[16];
  private @Nullable Connection lastFound;

  /** What {@link #all()} gave, until that changes; a tick so makes no garbage. */
  private @Nullable List<Connection> snapshot;

  private int lastId;
  private int stepsSinceLoss;

  Connections(Engine engine) {
    this.engine = engine;
  }

  /** Starts to connect. The host hears that the connection has opened or ended in a later step. */
  public Connection connect(InetSocketAddress address, Object attachment) {
    return connect(address, null, engine.settings.connectTimeout(), attachment);
  }

  /** As {@link #connect}, from a local address if one is given, and with a timeout of its own. */
  public Connection connect(
      InetSocketAddress address,
      @Nullable InetSocketAddress from,
      Duration timeout,
      Object attachment) {
    engine.limits.checkAddress(address);
    if (from != null) {
      engine.limits.checkAddress(from);
    }
    int id = freeId();
    UcpEndpoint endpoint;
    try {
      endpoint =
          UcpEndpoint.connect(
              engine.worker, address, from, engine.settings.peerFailureDetection(), engine.managed);
    } catch (UcxException e) {
      throw new ConnectFailedException(
          "cannot connect to " + SocketAddresses.format(address) + ": " + e.getMessage(),
          e.status());
    }
    Connection connection = add(id, endpoint, address);
    connection.ownConnectTimeout = timeout;
    connection.deadline = engine.after(timeout);
    connection.attach(attachment);
    engine.requestStep();
    introduceWhenWiredUp(connection);
    return connection;
  }

  /** The connections that have not ended. */
  public List<Connection> all() {
    if (snapshot == null) {
      snapshot = List.copyOf(live.values());
    }
    return snapshot;
  }

  public int size() {
    return live.size();
  }

  /** Accepts a client, or returns null without using up the request if there is no room. */
  @Nullable Connection accept(UcpConnectionRequest request, @Nullable InetSocketAddress address) {
    if (live.size() >= WireFormat.MAX_SENDER) {
      return null;
    }
    int id = freeId();
    UcpEndpoint endpoint =
        UcpEndpoint.accept(engine.worker, request, engine.settings.peerFailureDetection());
    return add(id, endpoint, address);
  }

  /** Adds a connection that no listener has a part in. */
  Connection adopt(Supplier<UcpEndpoint> maker) {
    int id = freeId();
    return add(id, maker.get(), null);
  }

  /** Says hello on the managed wire, and opens the connection on the plain one. */
  void introduceWhenWiredUp(Connection connection) {
    whenWiredUp(connection, () -> introduce(connection));
  }

  /** Opens an accepted connection of the plain wire; the managed one opens with the hello. */
  void openAccepted(Connection connection) {
    connection.flow.wiring = true;
    open(connection);
    whenWiredUp(
        connection,
        () -> {
          connection.flow.wiring = false;
          announce(connection, connection.transports());
          engine.sender.grant(connection, 0);
        });
  }

  @Nullable Connection withId(int id) {
    return id < byId.length ? byId[id] : null;
  }

  @Nullable Connection withHandle(long handle) {
    if (handle == 0) {
      return null;
    }
    // Remembering the last one spares the plain wire's active messages a boxed key.
    if (lastFound == null || lastFound.endpoint.handle() != handle) {
      lastFound = live.get(handle);
    }
    return lastFound;
  }

  void open(Connection connection) {
    connection.state = State.OPEN;
    connection.deadline = Engine.NEVER;
    if (!connection.transports().isEmpty()
        && !connection.transports.getFirst().name().equals("tcp")) {
      engine.worker.tcp().takeOver();
    }
    connection.localAddress = connection.lostWith == 0 ? connection.endpoint.localAddress() : null;
    if (!connection.flow.wiring) {
      announce(connection, connection.transports);
    }
    engine.host.opened(connection);
  }

  /** Only after the wire-up are the transports those that will carry the messages. */
  private void announce(Connection connection, List<Transport> transports) {
    Flight.connected(connection, transports, connection.begunAt);
    engine.slowdowns.connected(transports, connection.localAddress, connection.remoteAddress);
  }

  /** Notes that UCX has given the connection up. Safe inside a callback. */
  void markLost(Connection connection, int status) {
    if (connection.lostWith == 0 && !connection.hasEnded()) {
      connection.lostWith = status;
      lost.add(connection);
    }
  }

  boolean anyLost() {
    return !lost.isEmpty() || !unclosed.isEmpty();
  }

  /**
   * Ends the lost connections, once UCX has run dry: news of a disconnect overtakes the messages
   * that wait in a shared-memory queue.
   */
  void endLost(boolean dry) {
    if (!dry && ++stepsSinceLoss < MOST_STEPS_AFTER_LOSS) {
      return;
    }
    stepsSinceLoss = 0;
    List<Connection> ending = List.copyOf(lost);
    lost.clear();
    for (Connection connection : ending) {
      int status = connection.lostWith;
      if (connection.state == State.CONNECTING) {
        end(connection, Failures.connectFailed(connection, status));
      } else if (connection.acknowledged || connection.peerState == PeerState.ACKNOWLEDGED) {
        end(connection, null);
      } else {
        end(connection, Failures.lost(connection, status, engine.managed));
      }
    }
    while (!unclosed.isEmpty()) {
      closeEndpoint(unclosed.removeLast());
    }
  }

  /** Keeps deadlines and heartbeats. */
  void tick(long elapsed, boolean streaming) {
    Duration peerTimeout = engine.settings.peerTimeout();
    List<Connection> open = all();
    for (int i = 0; i < open.size(); i++) {
      Connection connection = open.get(i);
      if (engine.now >= connection.deadline) {
        end(connection, overdue(connection));
      } else if (engine.managed && connection.state != State.CONNECTING) {
        engine.protocol.unblock(connection);
        Liveness liveness = connection.liveness;
        if (liveness.silence(elapsed, connection.messagesArrived, streaming)
            >= peerTimeout.toNanos()) {
          end(connection, Failures.silent(connection, peerTimeout));
        } else if (liveness.heartbeatDue(elapsed, connection.messagesSent)) {
          engine.protocol.say(connection, Kind.HEARTBEAT, 0);
        }
      }
    }
    for (int i = lingering.size() - 1; i >= 0; i--) {
      Connection connection = lingering.get(i);
      if (engine.now >= connection.deadline) {
        connection.deadline = Engine.NEVER;
        engine.mailbox.purge(connection);
      }
    }
  }

  /** Ends the connection now: in order if {@code failure} is null. Every end comes through here. */
  void end(Connection connection, @Nullable UcxException failure) {
    if (connection.hasEnded()) {
      return;
    }
    boolean handleClosed = connection.state == State.LEAVING && !engine.managed;
    connection.state = State.ENDED;
    connection.failure = failure;
    live.remove(connection.endpoint.handle(), connection);
    lastFound = null;
    snapshot = null;
    engine.countEnded(connection);
    Flight.ended(connection, connection.traffic(), connection.begunAt, failure);
    if (failure != null || connection.lostWith != 0) {
      engine.queueRepair.suspect();
    }
    if (!handleClosed && (connection.flushing || connection.wasFlushed)) {
      unclosed.add(connection);
    } else if (!handleClosed) {
      closeEndpoint(connection);
    }
    engine.streams.ended(connection);
    engine.attachments.ended(connection);
    engine.exports.ended(connection);
    engine.addresses.ended(connection);
    for (Operation operation : connection.operations.toList()) {
      if (operation.stage() == Operation.Stage.WAITING) {
        operation.finish(connection.cutShort(operation.describe()));
      } else {
        operation.giveUpAt = engine.after(GRACE);
      }
    }
    // What a failed peer left behind is kept for a while; what an orderly one did, until taken.
    connection.deadline =
        failure == null ? Engine.NEVER : engine.after(engine.settings.peerTimeout());
    if (connection.heldMessages > 0) {
      lingering.add(connection);
    }
    if (connection.released) {
      engine.mailbox.purge(connection);
    }
    retireIfSpent(connection);
    engine.host.ended(connection);
  }

  /** Frees the id of an ended connection once no message bears it. */
  void retireIfSpent(Connection connection) {
    if (connection.hasEnded()
        && connection.heldMessages == 0
        && connection.equals(byId[connection.id])) {
      byId[connection.id] = null;
      lingering.remove(connection);
    }
  }

  /**
   * No send may be posted before this. If the peer dies while UCX moves the connection to shared
   * memory, UCX replays the waiting sends on lanes that it failed to make, and crashes.
   */
  private void whenWiredUp(Connection connection, Runnable action) {
    Outcome flushed =
        flush -> {
          connection.flushing = false;
          UcxException failure = flush.failure();
          if (failure != null) {
            markLost(connection, failure.status().code());
          } else if (!connection.hasEnded()) {
            action.run();
          }
        };
    connection.flushing = true;
    NativeCall.start(engine, "connect", null, null, connection.endpoint::flush).attach(flushed, 0);
  }

  private void closeEndpoint(Connection connection) {
    boolean force = engine.settings.peerFailureDetection();
    NativeCall.start(engine, "close", null, null, slot -> connection.endpoint.close(force, slot))
        .attach(Outcome.IGNORED, 0);
    engine.dropLateEvents();
  }

  private void introduce(Connection connection) {
    if (engine.managed) {
      engine.protocol.sayHello(connection);
    } else {
      open(connection);
    }
  }

  private @Nullable UcxException overdue(Connection connection) {
    if (connection.state == State.CONNECTING) {
      return Failures.connectTimedOut(
          connection,
          Objects.requireNonNullElse(
              connection.ownConnectTimeout, engine.settings.connectTimeout()));
    }
    if (connection.acknowledged || connection.peerState == PeerState.ACKNOWLEDGED) {
      return null;
    }
    return new CloseTimeoutException(
        "the close of the connection to "
            + connection
            + " did not finish within "
            + Failures.format(engine.settings.closeTimeout())
            + " (closeTimeout), with "
            + connection.unfinishedSends
            + " sends that the peer has not taken");
  }

  private Connection add(int id, UcpEndpoint endpoint, @Nullable InetSocketAddress address) {
    Connection connection = new Connection(id, endpoint, address);
    connection.deadline = engine.after(engine.settings.connectTimeout());
    if (id >= byId.length) {
      byId = Arrays.copyOf(byId, 2 * id);
    }
    byId[id] = connection;
    live.put(endpoint.handle(), connection);
    lastFound = null;
    snapshot = null;
    return connection;
  }

  /** Ids go round, so that a peer that was given up for dead is not taken for its successor. */
  private int freeId() {
    for (int tries = 0; tries < WireFormat.MAX_SENDER; tries++) {
      lastId = lastId % WireFormat.MAX_SENDER + 1;
      if (withId(lastId) == null) {
        return lastId;
      }
    }
    for (Connection oldest : List.copyOf(lingering)) {
      engine.mailbox.purge(oldest);
      if (withId(oldest.id) == null) {
        return oldest.id;
      }
    }
    throw new ConnectFailedException(
        "a worker has at most " + WireFormat.MAX_SENDER + " endpoints", UcxStatus.EXCEEDS_LIMIT);
  }
}
