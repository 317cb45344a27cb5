package dev.ucxjava.internal.worker;

import dev.ucxjava.ConnectFailedException;
import dev.ucxjava.UcxException;
import dev.ucxjava.internal.connect.Acceptor;
import dev.ucxjava.internal.connect.AddressBook;
import dev.ucxjava.internal.connect.Connector;
import dev.ucxjava.internal.connect.PeerAddress;
import dev.ucxjava.internal.connect.PendingClient;
import dev.ucxjava.internal.connection.Connection;
import dev.ucxjava.internal.connection.Owner;
import dev.ucxjava.internal.log.Log;
import dev.ucxjava.internal.worker.progress.Driver;
import dev.ucxjava.internal.worker.progress.EventPromise;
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

/**
 * How a worker gets its endpoints: by listening, by dialling and by its address. For any thread.
 *
 * @param <E> the type by which users know an endpoint
 */
public final class EndpointOpener<E> {
  private final WorkerCore worker;
  private final Driver driver;
  private final Connector connector;
  private final AddressBook addresses;
  private final Class<E> type;
  private final Function<EndpointCore, E> fronts;
  private final AtomicReference<@Nullable Welcome> onDialled = new AtomicReference<>();

  public EndpointOpener(WorkerCore worker, Class<E> type, Function<EndpointCore, E> fronts) {
    this.worker = worker;
    this.driver = worker.driver;
    this.connector = worker.parts.connector();
    this.addresses = worker.parts.addresses();
    this.type = type;
    this.fronts = fronts;
  }

  /** Listens, and passes the endpoint of each client that is admitted to the callback. */
  public Acceptor listen(
      InetSocketAddress address,
      @Nullable Predicate<InetSocketAddress> admits,
      Consumer<E> onAccept) {
    Welcome welcome = new Welcome(onAccept);
    return open(address, admits, client -> connector.acceptOrLog(client, welcome::own));
  }

  /** Listens, and has the progress thread pass each client on for some worker to accept. */
  public Acceptor listenForOthers(
      InetSocketAddress address,
      @Nullable Predicate<InetSocketAddress> admits,
      Consumer<PendingClient> taker) {
    return open(address, admits, client -> driver.defer(() -> taker.accept(client)));
  }

  public void accept(PendingClient client, Consumer<E> onAccept) {
    driver.runLocked(
        () -> {
          if (worker.isClosing() || worker.handlers().isDraining()) {
            client.reject();
          } else {
            connector.acceptOrLog(client, new Welcome(onAccept)::own);
          }
        });
  }

  /** Has the callback take the peers that dial this worker's address. Returns what ends that. */
  public Runnable onDialled(Consumer<E> onAccept) {
    // An object of its own, as the same callback may be registered again later.
    Welcome entry = new Welcome(onAccept);
    if (!onDialled.compareAndSet(null, entry)) {
      throw new IllegalStateException(
          "onConnectByAddress has a callback; close its registration first");
    }
    return () -> onDialled.compareAndSet(entry, null);
  }

  public PeerAddress address() {
    Welcome welcome =
        new Welcome(
            endpoint ->
                Optional.ofNullable(onDialled.get()).ifPresent(to -> to.onAccept.accept(endpoint)));
    return whileOpen(() -> addresses.publish(welcome::own, driver::runLocked));
  }

  public CompletableFuture<E> connect(InetSocketAddress address) {
    return whileOpen(() -> dial(dial -> connector.connect(address, dial::own)));
  }

  public CompletableFuture<E> connect(PeerAddress address) {
    // One turn of the lock, or the peer's own dial could come between the look and ours.
    return whileOpen(() -> findOrDial(address)).get();
  }

  /** Decides, under the lock, what gives the future outside it. */
  private Supplier<CompletableFuture<E>> findOrDial(PeerAddress address) {
    EndpointCore known = EndpointCore.of(addresses.connectionTo(address));
    if (known == null) {
      CompletableFuture<E> fresh = dial(dial -> addresses.connect(address, dial::own));
      return () -> fresh;
    }
    if (known.opening() instanceof EndpointOpener<?>.Dial dial) {
      @SuppressWarnings("unchecked") // a worker has one opener
      CompletableFuture<E> shared = (CompletableFuture<E>) dial.enrol();
      return () -> shared;
    }
    if (known.connection.isConnecting()) {
      // The peer has dialled, and this call takes the place of the callback.
      CompletableFuture<E> adopted = dial(dial -> dial.adopt(known));
      return () -> adopted;
    }
    if (known.connection.takesSends()) {
      return () -> CompletableFuture.completedFuture(known.front(type));
    }
    return () -> known.closed().exceptionally(_ -> null).thenCompose(_ -> connect(address));
  }

  private CompletableFuture<E> dial(Consumer<Dial> starter) {
    Dial dial = new Dial();
    // Enrolled first, as the connection may open within the call.
    EventPromise<E> promise = dial.enrol();
    try {
      starter.accept(dial);
    } catch (ConnectFailedException e) {
      promise.reject(e);
    }
    return promise;
  }

  private Acceptor open(
      InetSocketAddress address,
      @Nullable Predicate<InetSocketAddress> admits,
      Consumer<PendingClient> taker) {
    return whileOpen(
        () -> {
          Acceptor acceptor = connector.listen(address, driver::runLocked);
          acceptor.passOnTo(taker);
          if (admits != null) {
            acceptor.filterWith(admits, driver::defer);
          }
          return acceptor;
        });
  }

  private <T> T whileOpen(Supplier<T> action) {
    return driver.locked(
        () -> {
          worker.requireOpen();
          return action.get();
        });
  }

  /** An attempt to connect, which is given up once none of its callers waits for it. */
  private final class Dial implements EndpointCore.Opening {
    private final List<EventPromise<E>> promises = new ArrayList<>();
    private @Nullable Connection attempt;

    Owner own(Connection connection) {
      attempt = connection;
      return new EndpointCore(worker, connection, this);
    }

    void adopt(EndpointCore accepted) {
      attempt = accepted.connection;
      accepted.passTo(this);
    }

    EventPromise<E> enrol() {
      EventPromise<E> promise = new EventPromise<>(driver);
      promises.add(promise);
      promise.onWithdrawn(
          () -> {
            promises.remove(promise);
            if (promises.isEmpty() && attempt != null) {
              attempt.abort();
            }
          });
      return promise;
    }

    @Override
    public Object opened(EndpointCore core) {
      E endpoint = fronts.apply(core);
      promises.forEach(promise -> promise.resolve(endpoint));
      return endpoint;
    }

    @Override
    public void failed(UcxException failure) {
      promises.forEach(promise -> promise.reject(failure));
    }
  }

  /** Gives the endpoints of peers that have dialled to a callback of the user's. */
  private final class Welcome implements EndpointCore.Opening {
    private final Consumer<E> onAccept;

    Welcome(Consumer<E> onAccept) {
      this.onAccept = onAccept;
    }

    Owner own(Connection connection) {
      return new EndpointCore(worker, connection, this);
    }

    @Override
    public Object opened(EndpointCore core) {
      E endpoint = fronts.apply(core);
      driver.deferInOrder(() -> tell(core, endpoint));
      return endpoint;
    }

    @Override
    public void failed(UcxException failure) {}

    private void tell(EndpointCore core, E endpoint) {
      try {
        onAccept.accept(endpoint);
      } catch (Throwable e) {
        core.abort();
        Log.warn("Aborted " + endpoint + ", as the listener's callback threw", e);
      }
    }
  }
}
