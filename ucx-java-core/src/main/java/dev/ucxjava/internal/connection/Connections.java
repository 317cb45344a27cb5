package dev.ucxjava.internal.connection;

import dev.ucxjava.ConnectFailedException;
import dev.ucxjava.Traffic;
import dev.ucxjava.UcxException;
import dev.ucxjava.UcxStatus;
import dev.ucxjava.internal.collections.Chain;
import dev.ucxjava.internal.jfr.Flight;
import dev.ucxjava.internal.lane.Lane;
import java.time.Duration;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** An engine's connections: makes them, and passes steps and ticks on. */
public final class Connections {
  /** How many may be live at once. */
  public static final int MOST = 0x7fff;

  /** More steps than a shared-memory queue has entries. */
  static final int MOST_STEPS_AFTER_LOSS = 4096;

  private final Settings settings;
  private final Clock clock;
  private final StepRequest step;
  private final Signals signals;
  private final Consumer<Connection> messageDropper;
  private final Set<Connection> live = new LinkedHashSet<>();
  private final List<Connection> closing = new ArrayList<>();

  /** A chain, as the cause of a loss may be that nothing can be allocated. */
  private final Chain<Connection> lost = new Chain<>();

  private final List<Lane> uncut = new ArrayList<>();
  private final TrafficCounter sentByEnded = new TrafficCounter();

  /** Ended connections that still have messages, oldest first, and when those are dropped. */
  private final Map<Connection, Long> lingering = new LinkedHashMap<>();

  /** What {@link #all()} gave, until that changes; a tick so makes no garbage. */
  private @Nullable List<Connection> snapshot;

  private long nextDrop = Clock.NEVER;
  private long lastId;
  private int stepsSinceCut;

  /** {@code messageDropper} throws away a connection's messages that nobody has claimed. */
  public Connections(
      Settings settings,
      Clock clock,
      StepRequest step,
      Signals signals,
      Consumer<Connection> messageDropper) {
    this.settings = settings;
    this.clock = clock;
    this.step = step;
    this.signals = signals;
    this.messageDropper = messageDropper;
  }

  /** Adds a connection, on a lane that is made only if there is room for it. */
  public Connection add(
      Connection.State first,
      String name,
      Duration timeout,
      Supplier<Lane> maker,
      Function<Connection, ? extends Owner> owners) {
    if (live.size() >= MOST) {
      throw new ConnectFailedException(
          "a worker has at most " + MOST + " endpoints", UcxStatus.EXCEEDS_LIMIT);
    }
    Lane lane = maker.get();
    Connection connection = new Connection(++lastId, name, lane, first, timeout, this);
    lane.reportTo(connection);
    connection.ownBy(owners.apply(connection));

    live.add(connection);
    snapshot = null;
    step.raise();
    return connection;
  }

  /** The connections that have not ended. */
  public List<Connection> all() {
    if (snapshot == null) {
      snapshot = List.copyOf(live);
    }
    return snapshot;
  }

  public int size() {
    return live.size();
  }

  /** What all connections have sent, past ones too. */
  public Traffic sent() {
    TrafficCounter total = new TrafficCounter();
    total.addSentBy(sentByEnded);
    live.forEach(connection -> total.addSentBy(connection.traffic()));
    return total.snapshot();
  }

  /** The shortest interval in which a heartbeat has to go or come. */
  public long shortestHeartbeatNanos() {
    long shortest = Liveness.heartbeatNanosFor(settings.peerTimeout());
    List<Connection> open = all();
    for (int i = 0; i < open.size(); i++) {
      shortest = Math.min(shortest, open.get(i).liveness().heartbeatNanos());
    }
    return shortest;
  }

  public boolean anyClosing() {
    return !closing.isEmpty();
  }

  /** Whether a lost connection or a cut lane waits for further steps. */
  public boolean anyEnding() {
    return !lost.isEmpty() || !uncut.isEmpty();
  }

  /** Moves each close on, and ends the lost connections whose lanes have run dry. */
  public void tend(boolean dry) {
    closing.removeIf(Connection::hasEnded);
    for (int i = 0; i < closing.size(); i++) {
      closing.get(i).advanceClose();
    }
    for (Chain.Node<Connection> node = lost.head(); node != null; ) {
      Connection connection = node.item;
      node = node.next();
      connection.advanceLoss(dry);
    }
    if (!uncut.isEmpty() && (dry || ++stepsSinceCut >= MOST_STEPS_AFTER_LOSS)) {
      stepsSinceCut = 0;
      while (!uncut.isEmpty()) {
        uncut.removeLast().finishCut();
      }
    }
  }

  public void tick(long elapsed) {
    List<Connection> open = all();
    for (int i = 0; i < open.size(); i++) {
      open.get(i).tick(elapsed);
    }
    if (clock.hasPassed(nextDrop)) {
      dropOverdueMessages();
    }
    // A close may have waited for an operation that has since been withdrawn or abandoned.
    if (anyClosing()) {
      step.raise();
    }
  }

  Settings settings() {
    return settings;
  }

  Clock clock() {
    return clock;
  }

  Signals signals() {
    return signals;
  }

  void closing(Connection connection) {
    closing.add(connection);
    step.raise();
  }

  void lost(Connection connection) {
    lost.add(connection.lostNode);
  }

  void ended(Connection connection) {
    UcxException failure = connection.failure();
    live.remove(connection);
    snapshot = null;
    sentByEnded.addSentBy(connection.traffic());
    Flight.ended(connection, connection.traffic().snapshot(), connection.age(), failure);
    if (!connection.lane().cut()) {
      uncut.add(connection.lane());
    }
    if (connection.flow().heldMessages() > 0) {
      long dropAt = connection.leftoversKeptUntil();
      lingering.put(connection, dropAt);
      nextDrop = Math.min(nextDrop, dropAt);
    }
  }

  void dropMessagesOf(Connection connection) {
    messageDropper.accept(connection);
  }

  /** Forgets an ended connection once it has no message left. */
  void retireIfSpent(Connection connection) {
    if (connection.hasEnded() && connection.flow().heldMessages() == 0) {
      lingering.remove(connection);
    }
  }

  private void dropOverdueMessages() {
    for (Connection connection : List.copyOf(lingering.keySet())) {
      if (clock.hasPassed(lingering.getOrDefault(connection, Clock.NEVER))) {
        lingering.put(connection, Clock.NEVER);
        dropMessagesOf(connection);
      }
    }
    nextDrop = lingering.values().stream().reduce(Clock.NEVER, Math::min);
  }
}
