package dev.ucxjava.spark;

import dev.ucxjava.Endpoint;
import dev.ucxjava.Worker;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Future;
import org.apache.spark.ExecutorDeadException;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** One connection for each executor, made on first use and again after it ends. For any thread. */
final class Peers {
  /** Tells where an executor serves, or that it is gone. It must not block. */
  interface Finder {
    CompletableFuture<Optional<ServerAddress>> find(String executorId);
  }

  private static final Logger log = LoggerFactory.getLogger(Peers.class);

  private final Worker worker;
  private final Finder finder;
  private final long timeoutMillis;
  private final Map<String, CompletableFuture<Peer>> peers = new ConcurrentHashMap<>();

  Peers(Worker worker, Finder finder, long timeoutMillis) {
    this.worker = worker;
    this.finder = finder;
    this.timeoutMillis = timeoutMillis;
  }

  /** Fails with an {@link ExecutorDeadException} if the driver knows no such executor. */
  CompletableFuture<Peer> get(String executorId) {
    CompletableFuture<Peer> last = peers.get(executorId);
    // A connection that has been cut takes a moment to end.
    if (last != null && last.state() == Future.State.SUCCESS && !last.resultNow().isOpen()) {
      peers.remove(executorId, last);
    }
    CompletableFuture<Peer> fresh = new CompletableFuture<>();
    CompletableFuture<Peer> known = peers.putIfAbsent(executorId, fresh);
    if (known != null) {
      return known;
    }
    var _ =
        CompletableFuture.completedFuture(executorId)
            .thenCompose(finder::find)
            .<@Nullable Void>thenCompose(address -> connect(executorId, address, fresh))
            .whenComplete(
                (_, failure) -> {
                  peers.remove(executorId, fresh);
                  if (failure != null) {
                    fresh.completeExceptionally(failure);
                  }
                });
    return fresh;
  }

  /** Completes {@code peer} once connected. The result ends when the connection does. */
  private CompletableFuture<@Nullable Void> connect(
      String executorId, Optional<ServerAddress> found, CompletableFuture<Peer> peer) {
    if (found.isEmpty()) {
      return CompletableFuture.failedFuture(
          new ExecutorDeadException("the driver has lost executor " + executorId));
    }
    ServerAddress address = found.get();
    return worker
        .connect(address.socket())
        .<@Nullable Void>thenCompose(
            (Endpoint endpoint) -> {
              log.info(
                  "Connected to executor {} at {} over {}",
                  executorId,
                  address,
                  endpoint.transports());
              peer.complete(new Peer(endpoint, address.key(), timeoutMillis));
              return endpoint.closed();
            });
  }
}
