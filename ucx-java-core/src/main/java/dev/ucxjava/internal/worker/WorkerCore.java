package dev.ucxjava.internal.worker;

import dev.ucxjava.CloseTimeoutException;
import dev.ucxjava.WorkerStats;
import dev.ucxjava.internal.connection.Clock;
import dev.ucxjava.internal.connection.Connection;
import dev.ucxjava.internal.connection.Failures;
import dev.ucxjava.internal.connection.Settings;
import dev.ucxjava.internal.engine.ContextCore;
import dev.ucxjava.internal.engine.Engine;
import dev.ucxjava.internal.engine.Parts;
import dev.ucxjava.internal.transfer.InboundMessage;
import dev.ucxjava.internal.transfer.Transfers;
import dev.ucxjava.internal.worker.progress.Driver;
import dev.ucxjava.internal.worker.progress.EventPromise;
import dev.ucxjava.internal.worker.progress.Threading;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;

/** A worker's engine and threads, from their start to their end. For any thread. */
public final class WorkerCore implements ContextCore.Member {
  private static final long DRAIN_NAP_NANOS = 1_000_000;

  final ContextCore context;
  final Parts parts;
  final Transfers transfers;
  final Driver driver;
  final ReceiveStarter receives;

  private final Engine engine;
  private final Handlers handlers;
  private final Inbox inbox;
  private final List<EventPromise<@Nullable Void>> awaitingLastEnd = new ArrayList<>();
  private volatile boolean closing;

  private WorkerCore(ContextCore context, Settings settings, Threading threading) {
    this.context = context;
    this.engine =
        new Engine(
            context, context, settings, new Clock(System::nanoTime), this::dispatch, this::defer);
    try {
      this.driver = new Driver(engine, threading);
    } catch (RuntimeException | Error e) {
      engine.destroy(Runnable::run);
      throw e;
    }
    this.parts = engine.parts();
    this.transfers = parts.transfers();
    this.receives = new ReceiveStarter(driver, transfers);
    this.handlers = new Handlers(this);
    this.inbox = new Inbox(this, null);
  }

  /** Makes a worker of that context, and starts its threads. */
  public static WorkerCore start(ContextCore context, Settings settings, Threading threading) {
    WorkerCore worker = context.enrol(() -> new WorkerCore(context, settings, threading));
    try {
      worker.driver.start();
    } catch (RuntimeException | Error e) {
      worker.close();
      throw e;
    }
    return worker;
  }

  /** The receives from any peer. */
  public Inbox inbox() {
    return inbox;
  }

  public Handlers handlers() {
    return handlers;
  }

  /** Refuses a feature that needs the managed wire, unless the worker has that. */
  public void requireControl(String feature) {
    transfers.dialect().requireControl(feature);
  }

  public int maxHeaderSize() {
    return transfers.limits().maxHeaderSize();
  }

  public WorkerStats stats() {
    return driver.locked(engine::stats);
  }

  public String dump() {
    return driver.locked(engine::dump);
  }

  /** How many connections it has; a closed or draining worker has no room at all. */
  public int load() {
    return driver.locked(
        () -> closing || handlers.isDraining() ? Integer.MAX_VALUE : parts.connections().size());
  }

  public void close() {
    beginClose();
    finishClose();
  }

  public CompletableFuture<@Nullable Void> closeAsync() {
    closing = true;
    return inBackground(this::close);
  }

  public CompletableFuture<@Nullable Void> drain(Duration limit) {
    long deadline = System.nanoTime() + limit.toNanos();
    driver.runLocked(handlers::drain);
    parts.connector().closeListeners();
    return inBackground(
        () -> {
          while (!closing && !isQuiet() && System.nanoTime() - deadline < 0) {
            LockSupport.parkNanos(DRAIN_NAP_NANOS);
          }
          // A message that is being turned away counts for a moment.
          boolean finished = driver.locked(handlers::areIdle);
          close();
          if (!finished) {
            throw new CloseTimeoutException(
                "the worker was closed with handlers still running, at the latest after the drain's limit of "
                    + Failures.format(limit));
          }
        });
  }

  @Override
  public void beginClose() {
    closing = true;
    engine.beginClose(driver::runLocked);
  }

  @Override
  public void finishClose() {
    EventPromise<@Nullable Void> lastEnd = new EventPromise<>(driver);
    if (driver.locked(() -> parts.connections().size() > 0 && awaitingLastEnd.add(lastEnd))) {
      lastEnd.join();
    }
    engine.destroy(driver::runLocked);
    driver.runLocked(handlers::completeSubscriptions);
    driver.stop();
    context.forget(this);
  }

  boolean isClosing() {
    return closing;
  }

  /** Under the lock, its success means that a close will see what the caller goes on to add. */
  void requireOpen() {
    if (closing) {
      throw new IllegalStateException("the worker is closed");
    }
  }

  /** Called under the lock. */
  void connectionEnded() {
    if (parts.connections().size() == 0) {
      for (EventPromise<@Nullable Void> promise : awaitingLastEnd) {
        promise.resolve(null);
      }
      awaitingLastEnd.clear();
    }
  }

  /**
   * A client that is cut off while it is being accepted would not hear that nothing was handled.
   */
  private boolean isQuiet() {
    return handlers.areIdle()
        && driver.locked(
            () ->
                parts.connections().all().stream()
                    .noneMatch(each -> each.state() == Connection.State.ACCEPTING));
  }

  /** The thread is no daemon, so that the JVM does not end in the middle of a close. */
  private static CompletableFuture<@Nullable Void> inBackground(Runnable close) {
    return CompletableFuture.<@Nullable Void>supplyAsync(
        () -> {
          close.run();
          return null;
        },
        Thread.ofPlatform().daemon(false).name("ucx-close")::start);
  }

  private void dispatch(InboundMessage message) {
    handlers.dispatch(message);
  }

  private void defer(Runnable task) {
    driver.defer(task);
  }
}
