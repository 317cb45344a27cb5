package dev.ucxjava.ucxx;

import dev.ucxjava.ActiveMessage;
import dev.ucxjava.ConnectFailedException;
import dev.ucxjava.Context;
import dev.ucxjava.Endpoint;
import dev.ucxjava.Listener;
import dev.ucxjava.Wire;
import dev.ucxjava.Worker;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Consumer;
import java.util.function.Predicate;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * A worker on the plain wire whose peers are Python programs of one {@link Dialect}. It is for
 * their asyncio interface, {@code create_listener} and {@code create_endpoint}. All methods are for
 * any thread, and follow the rules that {@link Worker} gives.
 */
public final class PythonWorker implements AutoCloseable {
  private static final Logger log = LoggerFactory.getLogger(PythonWorker.class);
  private static final Duration DEFAULT_TIMEOUT = Duration.ofSeconds(10);

  private final Context context;
  private final Worker worker;
  private final Dialect dialect;
  private final Duration timeout;
  private final Map<Endpoint, PythonEndpoint> endpoints = new ConcurrentHashMap<>();

  private PythonWorker(Context context, Worker worker, Dialect dialect, Duration timeout) {
    this.context = context;
    this.worker = worker;
    this.dialect = dialect;
    this.timeout = timeout;
  }

  /** A worker with default settings, and a timeout of 10 s. */
  public static PythonWorker create(Context context, Dialect dialect) {
    return create(context, dialect, DEFAULT_TIMEOUT, UnaryOperator.identity());
  }

  /**
   * A worker with settings of its own.
   *
   * @param timeout the limit on a connect, on its handshake and on a close
   * @param settings sets the worker up; this then replaces its wire, {@code connectTimeout}, {@code
   *     closeTimeout} and {@code sendQueueLimit}
   */
  public static PythonWorker create(
      Context context, Dialect dialect, Duration timeout, UnaryOperator<Worker.Builder> settings) {
    Objects.requireNonNull(dialect, "dialect");
    Worker worker =
        settings
            .apply(context.workerBuilder())
            .wire(Wire.PLAIN)
            .connectTimeout(timeout)
            .closeTimeout(timeout)
            .sendQueueLimit(Long.MAX_VALUE)
            .build();
    PythonWorker python = new PythonWorker(context, worker, dialect, timeout);
    worker.onMessage(Outbox.MESSAGE_ID, python::route);
    return python;
  }

  /**
   * Accepts connections from {@code create_endpoint}, and passes each to {@code onAccept} after its
   * handshake. That should not block; if it throws, the endpoint is aborted. A failed handshake is
   * logged.
   */
  public Listener listen(InetSocketAddress address, Consumer<PythonEndpoint> onAccept) {
    return listen(
        address,
        _ -> true,
        onAccept,
        failure -> log.warn("Refused a client: {}", failure.getMessage()));
  }

  /**
   * As {@link #listen(InetSocketAddress, Consumer)}, for the clients whose address {@code admits}
   * accepts. A failed handshake goes to {@code onFailure}.
   */
  public Listener listen(
      InetSocketAddress address,
      Predicate<InetSocketAddress> admits,
      Consumer<PythonEndpoint> onAccept,
      Consumer<ConnectFailedException> onFailure) {
    Objects.requireNonNull(onAccept, "onAccept");
    Objects.requireNonNull(onFailure, "onFailure");
    return worker.listen(
        address, admits, endpoint -> welcome(adopt(endpoint), onAccept, onFailure));
  }

  /**
   * Connects to a {@code create_listener}. The future fails with a {@link ConnectFailedException},
   * which names the peer's dialect if that is the other one. Cancelling it gives the attempt up.
   */
  public CompletableFuture<PythonEndpoint> connect(InetSocketAddress address) {
    CompletableFuture<PythonEndpoint> result = new CompletableFuture<>();
    CompletableFuture<Endpoint> connecting = worker.connect(address);
    Futures.onEnd(result, _ -> connecting.cancel(false));
    Futures.onEnd(
        connecting.thenCompose(endpoint -> introduce(adopt(endpoint), result)),
        failure -> {
          if (failure != null) {
            result.completeExceptionally(failure);
          }
        });
    return result;
  }

  /**
   * The worker underneath, for its counters, and for connections by worker address, which have no
   * handshake and use forced tags. Active message 0 is taken.
   */
  public Worker worker() {
    return worker;
  }

  /** Closes all endpoints in order and side by side, and then the worker. */
  @Override
  public void close() {
    Futures.awaitQuietly(
        Futures.all(endpoints.values().stream().map(PythonEndpoint::closeAsync).toList()));
    worker.close();
  }

  /** Before the handshake, since the peer's first active message may follow it at once. */
  private PythonEndpoint adopt(Endpoint endpoint) {
    PythonEndpoint adopted = new PythonEndpoint(context, endpoint, dialect, timeout);
    endpoints.put(endpoint, adopted);
    Futures.onEnd(adopted.released(), _ -> endpoints.remove(endpoint));
    return adopted;
  }

  private static CompletableFuture<Boolean> introduce(
      PythonEndpoint server, CompletableFuture<PythonEndpoint> result) {
    var _ =
        result.whenComplete(
            (given, _) -> {
              if (!server.equals(given)) {
                server.abort();
              }
            });
    return server.shakeHands(false).thenApply(result::complete);
  }

  private static void welcome(
      PythonEndpoint client,
      Consumer<PythonEndpoint> onAccept,
      Consumer<ConnectFailedException> onFailure) {
    Futures.onEnd(
        client.shakeHands(true),
        failure -> {
          try {
            if (failure == null) {
              onAccept.accept(client);
            } else {
              client.abort();
              onFailure.accept((ConnectFailedException) failure);
            }
          } catch (RuntimeException | Error e) {
            client.abort();
            log.warn("A listener's callback failed for {}", client, e);
          }
        });
  }

  private @Nullable CompletionStage<?> route(ActiveMessage message) {
    return message
        .sender()
        .map(endpoints::get)
        .map(endpoint -> endpoint.messages().accept(message))
        .orElse(null);
  }
}
