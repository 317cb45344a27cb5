package dev.ucxjava;

import dev.ucxjava.internal.engine.Acceptor;
import dev.ucxjava.internal.engine.Connection;
import dev.ucxjava.internal.engine.Engine;
import dev.ucxjava.internal.engine.Host;
import dev.ucxjava.internal.engine.Inbound;
import dev.ucxjava.internal.engine.Knock;
import dev.ucxjava.internal.engine.Limits;
import dev.ucxjava.internal.engine.Operation;
import dev.ucxjava.internal.engine.PeerAddress;
import dev.ucxjava.internal.engine.Settings;
import dev.ucxjava.internal.log.Log;
import dev.ucxjava.internal.memory.Payloads;
import dev.ucxjava.internal.progress.Driver;
import dev.ucxjava.internal.progress.EventPromise;
import dev.ucxjava.internal.progress.Threading;
import java.net.InetSocketAddress;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** A worker's engine and threads, and the engine's events turned into futures and callbacks. */
final class WorkerCore implements Host, Context.Member {
  /** A connection's attachment until it opens; from then on it is the {@link Endpoint}. */
  private record Dialled(List<EventPromise<Endpoint>> promises) {
    EventPromise<Endpoint> enrol(Driver driver) {
      EventPromise<Endpoint> promise = new EventPromise<>(driver);
      promises.add(promise);
      return promise;
    }
  }

  private record Accepted(Consumer<Endpoint> onAccept) {}

  final Context context;
  final Worker worker = new Worker(this);
  final Engine engine;
  final Driver driver;
  final Limits limits;
  final Payloads payloads;
  final Receives receives;
  final Handlers handlers;

  private final List<EventPromise<@Nullable Void>> awaitingLastEnd = new ArrayList<>();
  private final AtomicReference<@Nullable Accepted> onDialled = new AtomicReference<>();
  private volatile boolean closing;

  WorkerCore(Context context, Settings settings, Threading threading) {
    this.context = context;
    this.engine = context.domain.newEngine(settings, this);
    try {
      this.driver = new Driver(engine, threading);
    } catch (RuntimeException | Error e) {
      engine.destroy();
      throw e;
    }
    this.limits = engine.limits;
    this.payloads = engine.payloads;
    this.receives = new Receives(engine, driver);
    this.handlers = new Handlers(this);
  }

  void start() {
    try {
      driver.start();
    } catch (RuntimeException | Error e) {
      beginClose();
      finishClose();
      throw e;
    }
  }

  void requireOpen() {
    if (closing) {
      throw new IllegalStateException("the worker is closed");
    }
  }

  long maskOf(TagFilter filter) {
    return limits.normalMask(filter.mask());
  }

  /** For calls off the data path, where a lambda costs nothing that matters. */
  <T extends @Nullable Object> T locked(Supplier<T> action) {
    driver.lock();
    try {
      return action.get();
    } finally {
      driver.unlock();
    }
  }

  void runLocked(Runnable action) {
    driver.lock();
    try {
      action.run();
    } finally {
      driver.unlock();
    }
  }

  /** The future of an operation that has no result. Called under the lock. */
  CompletableFuture<@Nullable Void> futureOf(Operation operation) {
    if (driver.mayCompleteInline() && operation.disposeIfDone()) {
      return driver.done();
    }
    VoidFuture future = new VoidFuture(driver);
    if (future.track(operation)) {
      // Nobody else has the future yet, so no user code can run.
      future.deliver();
    }
    return future;
  }

  Listener listen(
      InetSocketAddress address,
      @Nullable Predicate<InetSocketAddress> admits,
      Consumer<Endpoint> onAccept) {
    Acceptor acceptor =
        locked(
            () -> {
              requireOpen();
              return engine.listen(address, gateFor(admits), new Accepted(onAccept));
            });
    return new Listener(acceptor.localAddress(), () -> runLocked(acceptor::close));
  }

  /** Listens, and has the progress thread pass each client on for some worker to accept. */
  Listener listenForOthers(
      InetSocketAddress address,
      @Nullable Predicate<InetSocketAddress> admits,
      Consumer<Knock> taker) {
    Acceptor acceptor =
        locked(
            () -> {
              requireOpen();
              Acceptor passing = engine.listen(address, gateFor(admits), this);
              passing.passOnTo(knock -> driver.defer(() -> taker.accept(knock)));
              return passing;
            });
    return new Listener(acceptor.localAddress(), () -> runLocked(acceptor::close));
  }

  void accept(Knock knock, Consumer<Endpoint> onAccept) {
    try {
      runLocked(
          () -> {
            if (closing) {
              knock.reject();
            } else {
              knock.accept(engine, new Accepted(onAccept));
            }
          });
    } catch (ConnectFailedException e) {
      Log.info("A client was lost: " + e.getMessage());
    }
  }

  /** How many connections it has; a closed worker has no room at all. */
  int load() {
    return closing ? Integer.MAX_VALUE : locked(engine.connections::size);
  }

  /** Has the callback take the endpoints of peers that connect to this worker's address. */
  Registration onDialled(Consumer<Endpoint> onAccept) {
    // An object of its own, as the same callback may be registered again later.
    Accepted entry = new Accepted(onAccept);
    if (!onDialled.compareAndSet(null, entry)) {
      throw new IllegalStateException(
          "onConnectByAddress has a callback; close its registration first");
    }
    return () -> onDialled.compareAndSet(entry, null);
  }

  WorkerAddress address() {
    Accepted origin =
        new Accepted(
            endpoint ->
                Optional.ofNullable(onDialled.get())
                    .ifPresent(to -> to.onAccept().accept(endpoint)));
    return locked(
        () -> {
          requireOpen();
          return new WorkerAddress(engine.addresses.publish(origin));
        });
  }

  CompletableFuture<Endpoint> connect(PeerAddress address) {
    // One turn of the lock, or the peer's own dial could come between the look and ours.
    Supplier<CompletableFuture<Endpoint>> outcome =
        locked(
            () -> {
              requireOpen();
              Connection known = engine.addresses.connectionTo(address);
              Object origin = known == null ? null : known.attachment();
              if (known != null && origin instanceof Dialled dialled) {
                EventPromise<Endpoint> shared = dialled.enrol(driver);
                abortWithLast(shared, dialled, known);
                return () -> shared;
              }
              if (known != null && origin instanceof Endpoint endpoint) {
                return known.takesSends()
                    ? () -> CompletableFuture.completedFuture(endpoint)
                    : () ->
                        endpoint
                            .closed()
                            .exceptionally(_ -> null)
                            .thenCompose(_ -> connect(address));
              }
              EventPromise<Endpoint> promise =
                  dial(fresh -> engine.addresses.connect(address, fresh));
              return () -> promise;
            });
    return outcome.get();
  }

  CompletableFuture<Endpoint> connect(InetSocketAddress address) {
    return locked(
        () -> {
          requireOpen();
          return dial(origin -> engine.connections.connect(address, origin));
        });
  }

  /** Called under the lock. */
  private EventPromise<Endpoint> dial(Function<Dialled, Connection> starter) {
    Dialled dialled = new Dialled(new ArrayList<>());
    // Enrolled first, as the connection may open within the call.
    EventPromise<Endpoint> promise = dialled.enrol(driver);
    try {
      abortWithLast(promise, dialled, starter.apply(dialled));
    } catch (ConnectFailedException e) {
      promise.reject(e);
    }
    return promise;
  }

  /** Gives the attempt up once none of its callers waits for it. */
  private void abortWithLast(EventPromise<Endpoint> promise, Dialled dialled, Connection attempt) {
    promise.onWithdrawn(
        () -> {
          dialled.promises().remove(promise);
          if (dialled.promises().isEmpty()) {
            engine.closer.abort(attempt);
          }
        });
  }

  static Optional<Endpoint> endpointOf(@Nullable Connection connection) {
    return connection != null && connection.attachment() instanceof Endpoint endpoint
        ? endpoint.asSender
        : Optional.empty();
  }

  @Override
  public void opened(Connection connection) {
    Object origin = connection.attachment();
    Endpoint endpoint = new Endpoint(this, connection);
    connection.attach(endpoint);
    if (origin instanceof Dialled dialled) {
      dialled.promises().forEach(promise -> promise.resolve(endpoint));
    } else if (origin instanceof Accepted accepted) {
      driver.deferInOrder(() -> welcome(accepted.onAccept(), endpoint), false);
    }
  }

  @Override
  public void ended(Connection connection) {
    UcxException failure = connection.failure();
    if (connection.attachment() instanceof Endpoint endpoint) {
      endpoint.ended();
    } else if (connection.attachment() instanceof Dialled dialled && failure != null) {
      dialled.promises().forEach(promise -> promise.reject(failure));
    }
    if (failure instanceof CloseTimeoutException) {
      Log.warn("Cut a connection: " + failure.getMessage());
    }
    if (engine.connections.size() == 0) {
      for (EventPromise<@Nullable Void> promise : awaitingLastEnd) {
        promise.resolve(null);
      }
      awaitingLastEnd.clear();
    }
  }

  @Override
  public void messageArrived(Inbound message) {
    handlers.dispatch(message);
  }

  @Override
  public void execute(Runnable task) {
    driver.defer(task);
  }

  @Override
  public void beginClose() {
    runLocked(
        () -> {
          closing = true;
          engine.beginClose();
        });
  }

  @Override
  public void finishClose() {
    EventPromise<@Nullable Void> lastEnd = new EventPromise<>(driver);
    if (locked(() -> engine.connections.size() > 0 && awaitingLastEnd.add(lastEnd))) {
      lastEnd.join();
    }
    runLocked(engine::destroy);
    runLocked(handlers::completeSubscriptions);
    driver.stop();
    context.forget(this);
  }

  private Acceptor.@Nullable Gate gateFor(@Nullable Predicate<InetSocketAddress> admits) {
    return admits == null
        ? null
        : (client, answer) -> driver.defer(() -> ask(admits, client, answer));
  }

  private void ask(
      Predicate<InetSocketAddress> admits, InetSocketAddress client, Acceptor.Answer answer) {
    boolean admitted = false;
    try {
      admitted = admits.test(client);
    } finally {
      boolean verdict = admitted;
      runLocked(() -> answer.give(verdict));
    }
  }

  private static void welcome(Consumer<Endpoint> onAccept, Endpoint endpoint) {
    try {
      onAccept.accept(endpoint);
    } catch (Throwable e) {
      endpoint.abort();
      Log.warn("Aborted " + endpoint + ", as the listener's callback threw", e);
    }
  }
}
