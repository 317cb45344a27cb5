package dev.ucxjava.internal.engine;

import dev.ucxjava.EndpointClosedException;
import dev.ucxjava.UcxException;
import dev.ucxjava.WorkerStats;
import dev.ucxjava.internal.connection.Clock;
import dev.ucxjava.internal.connection.Connection;
import dev.ucxjava.internal.connection.Connections;
import dev.ucxjava.internal.connection.Operations;
import dev.ucxjava.internal.connection.Settings;
import dev.ucxjava.internal.connection.StepRequest;
import dev.ucxjava.internal.lane.Network;
import dev.ucxjava.internal.lane.Networks;
import dev.ucxjava.internal.memory.BufferPool;
import dev.ucxjava.internal.memory.Parcel;
import dev.ucxjava.internal.transfer.Mailbox;
import dev.ucxjava.internal.transfer.PoolQueue;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Executor;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.BooleanSupplier;

/**
 * A network and all that we keep beside it, moved forward by one non-blocking {@link #step()}. It
 * has no thread and no lock, runs no user code, and is for one thread at a time.
 */
public final class Engine {
  /** How often deadlines and heartbeats are looked at, unless the engine has long been quiet. */
  public static final int TICK_MILLIS = 50;

  public static final long TICK_NANOS = TimeUnit.MILLISECONDS.toNanos(TICK_MILLIS);
  private static final long LONGEST_SLEEP_NANOS = TimeUnit.MILLISECONDS.toNanos(500);
  private static final long SLOW_POLLING_NANOS = TimeUnit.MILLISECONDS.toNanos(5);
  private static final int STEPS_PER_CLOCK_READING = 32;

  private final Settings settings;
  private final Clock clock;
  private final Network network;
  private final Operations operations;
  private final StepRequest stepRequest = new StepRequest();
  private final WireProtocol protocol;
  private final Parts parts;
  private final Connections connections;
  private final PoolQueue poolQueue;
  private final Report report;
  private final Object destruction = new Object();

  private int stepsUntilClock;
  private long lastClockReading;

  private boolean stepsAreRare;
  private boolean workedSinceTick;
  private long quietSince;
  private int startedAtLastTick;
  private int startedBeforeLastTick;

  /** {@code later} takes user code, to be run outside the engine. It may only record. */
  public Engine(
      ContextCore context,
      Networks networks,
      Settings settings,
      Clock clock,
      Mailbox.Reader reader,
      Executor later) {
    this.settings = settings;
    this.clock = clock;

    this.operations = new Operations(clock, later);
    this.protocol =
        WireProtocol.on(
            new Foundation(context, networks, settings, operations, stepRequest, reader));
    this.network = protocol.network();
    this.parts = protocol.parts();
    this.connections = parts.connections();
    this.poolQueue = parts.transfers().poolQueue();
    this.report = new Report(parts, network, settings.stallWarning());
  }

  public Parts parts() {
    return parts;
  }

  /** Does what can be done without waiting, and returns whether there was anything. */
  public boolean step() {
    if (operations.isClosed()) {
      return false;
    }
    boolean worked = network.progress(stepsAreRare);
    worked |= protocol.readArrivals();
    worked |= network.completeTransfers();
    if (poolQueue.isStirred()) {
      poolQueue.advance();
      worked = true;
    }
    if (stepRequest.isRaised() || (worked && connections.anyClosing()) || connections.anyEnding()) {
      tendConnections(worked);
      worked = true;
    }
    if (--stepsUntilClock <= 0) {
      worked |= readClock();
    }
    workedSinceTick |= worked;
    return worked;
  }

  /** Has the next step read the clock. For a driver whose steps may have become rare. */
  public void expectDelay() {
    stepsUntilClock = 0;
  }

  /** Whether something was started since the last step that needs further steps. */
  public boolean awaitsProgress() {
    return stepRequest.isRaised()
        || network.awaitsProgress()
        || connections.anyEnding()
        || poolQueue.isStirred();
  }

  /** Whether a lane has lately begun an operation, which a little patience is likely to see end. */
  public boolean expectsTransferToEnd() {
    return network.transfersStarted() != startedBeforeLastTick && isTransferring();
  }

  /** Whether a lane has an operation, however old. */
  public boolean isTransferring() {
    return network.transfersInFlight() > 0;
  }

  /** How many operations the lanes have been busy with. The count wraps. */
  public int transfersStarted() {
    return network.transfersStarted();
  }

  /**
   * How long a driver may sleep. It grows with the quiet, so a deadline that some work has set is
   * late by at most a quarter.
   */
  public long sleepNanos() {
    if (workedSinceTick
        || isTransferring()
        || parts.transfers().mailbox().size() > 0
        || !poolQueue.isEmpty()) {
      return TICK_NANOS;
    }
    long bound = Math.min(clock.now() - quietSince, connections.shortestHeartbeatNanos());
    return Math.clamp(bound / 4, TICK_NANOS, LONGEST_SLEEP_NANOS);
  }

  /** A way for one thread to wait until this engine has work. */
  public Sleep newSleep(Duration longestNap) {
    return new Sleep(network, this::arm, longestNap);
  }

  public String dump() {
    readClock();
    return report.dump();
  }

  public WorkerStats stats() {
    return report.stats();
  }

  /**
   * Stops listening, and starts to close every connection in order. The caller must not hold the
   * engine: {@code exclusive} runs each action with it, and what may block runs between those.
   */
  public void beginClose(Executor exclusive) {
    exclusive.execute(() -> connections.all().forEach(Connection::close));
    parts.connector().closeListeners();
    // A listener may have accepted one more before it stopped.
    exclusive.execute(() -> connections.all().forEach(Connection::close));
  }

  /** Aborts what is left, ends every operation and destroys the network. As {@link #beginClose}. */
  public void destroy(Executor exclusive) {
    synchronized (destruction) {
      if (operations.isClosed()) {
        return;
      }
      UcxException failure = new EndpointClosedException("the worker was closed");
      beginClose(exclusive);
      exclusive.execute(
          () -> {
            connections.all().forEach(Connection::abort);
            operations.failUnbound(failure);
          });
      // The transfers of a cut lane end in the next steps.
      runDry(exclusive);
      if (holds(exclusive, network::windDown)) {
        runDry(exclusive);
      }
      List<Runnable> afterwards = new ArrayList<>();
      exclusive.execute(() -> afterwards.add(seal(failure)));
      network.destroy();
      exclusive.execute(() -> releaseMemory(afterwards.getFirst()));
    }
  }

  /**
   * Prepares to sleep after a step that found nothing. Returns false if there is work after all.
   */
  private boolean arm() {
    expectDelay();
    return !operations.isClosed() && !awaitsProgress() && network.arm();
  }

  private void tendConnections(boolean worked) {
    stepRequest.clear();
    parts.connector().screenClients();
    parts.imports().advance();
    connections.tend(!worked);
  }

  /** Reads the clock, which is too dear for every step of a fast loop, and ticks if it is time. */
  private boolean readClock() {
    long reading = clock.read();
    stepsAreRare = reading - lastClockReading > SLOW_POLLING_NANOS;
    stepsUntilClock = stepsAreRare ? 1 : STEPS_PER_CLOCK_READING;
    lastClockReading = reading;
    network.timeIs(reading);
    if (operations.isClosed() || reading - clock.now() < TICK_NANOS / 2) {
      return false;
    }
    tick(reading);
    return awaitsProgress();
  }

  private void tick(long reading) {
    long previous = clock.now();
    // A pause of this process says nothing about its peers, so it counts only in part.
    long elapsed = Math.min(reading - previous, settings.peerTimeout().toNanos() / 4);
    clock.tick(reading);
    quietSince = workedSinceTick ? reading : quietSince;
    workedSinceTick = false;
    network.tick();
    connections.tick(elapsed);
    parts.exports().tick();
    parts.imports().tick();
    parts.streams().tick();
    report.warnOfStalls(previous);
    poolQueue.stir();
    startedBeforeLastTick = startedAtLastTick;
    startedAtLastTick = network.transfersStarted();
    Parcel.takeBackLost();
    BufferPool pool = parts.transfers().payloads().pool();
    // The pool serves many engines, and so keeps the process's time.
    if (pool.isTrimDue(System.nanoTime())) {
      operations.later().execute(pool::trim);
    }
  }

  /**
   * Steps until two in a row are idle, as a client's request may be read at the end of one. It
   * waits for the network itself, and so on real time.
   */
  private void runDry(Executor exclusive) {
    long deadline = System.nanoTime() + Connection.GRACE.toNanos();
    int idleSteps = 0;
    while (idleSteps < 2 && System.nanoTime() - deadline < 0) {
      idleSteps = holds(exclusive, () -> step() || network.isAnyAwaited()) ? 0 : idleSteps + 1;
    }
  }

  /** Makes sure that nothing uses the network again. Returns what to run once it is gone. */
  private Runnable seal(UcxException failure) {
    operations.failUnbound(failure);
    poolQueue.close();
    parts.transfers().mailbox().close();
    network.completeTransfers();
    operations.close();
    Runnable releaseTransfers = network.abandonTransfers(failure);
    parts.imports().close();
    return releaseTransfers;
  }

  private void releaseMemory(Runnable releaseTransfers) {
    parts.exports().networkDestroyed();
    releaseTransfers.run();
    parts.transfers().sender().close();
    parts.streams().close();
  }

  private static boolean holds(Executor exclusive, BooleanSupplier condition) {
    AtomicBoolean result = new AtomicBoolean();
    exclusive.execute(() -> result.set(condition.getAsBoolean()));
    return result.get();
  }
}
