package dev.ucxjava.spark;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import dev.ucxjava.Buffer;
import dev.ucxjava.Delivery;
import dev.ucxjava.Endpoint;
import dev.ucxjava.spark.Requests.Block;
import dev.ucxjava.spark.Requests.Piece;
import java.lang.foreign.MemorySegment;
import java.util.List;
import java.util.UUID;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.BooleanSupplier;
import java.util.function.LongFunction;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The connection to another executor's {@link BlockServer}, which all tasks share. A request that
 * is no longer {@code wanted} when its turn comes is cancelled. For any thread.
 */
final class Peer {
  /** Enough to hide the server's disk, and few enough that one frozen peer cannot block it. */
  private static final int MOST_REQUESTS = 8;

  private static final Logger log = LoggerFactory.getLogger(Peer.class);

  private final Endpoint endpoint;
  private final UUID key;
  private final long timeoutMillis;
  private final Throttle requests = new Throttle(MOST_REQUESTS);
  private final AtomicLong tags = new AtomicLong();

  Peer(Endpoint endpoint, UUID key, long timeoutMillis) {
    this.endpoint = endpoint;
    this.key = key;
    this.timeoutMillis = timeoutMillis;
  }

  boolean isOpen() {
    return endpoint.isOpen();
  }

  /** The answer to a {@link Requests#BATCH}, which the caller closes. */
  CompletableFuture<Buffer> batch(List<Block> blocks, BooleanSupplier wanted) {
    return requests.submit(
        () -> ask(Requests.BATCH, tag -> Requests.batch(key, tag, blocks), wanted));
  }

  /** The bytes of the piece, which the caller closes. */
  CompletableFuture<Buffer> piece(Piece piece, BooleanSupplier wanted) {
    return requests
        .submit(() -> ask(Requests.PIECE, tag -> Requests.piece(key, tag, piece), wanted))
        .thenApply(
            answer -> {
              long size = answer.segment().byteSize();
              if (size != piece.length()) {
                answer.close();
                throw new IllegalStateException(size + " bytes came for " + piece);
              }
              return answer;
            });
  }

  private CompletableFuture<Buffer> ask(
      int id, LongFunction<MemorySegment> request, BooleanSupplier wanted) {
    if (!wanted.getAsBoolean()) {
      throw new CancellationException();
    }
    long tag = tags.incrementAndGet();
    CompletableFuture<Buffer> answer = endpoint.receive(tag);
    var _ =
        endpoint
            .sendMessage(id, request.apply(tag), MemorySegment.NULL, Delivery.CONFIRMED)
            .whenComplete(
                (_, failure) -> {
                  if (failure != null) {
                    answer.completeExceptionally(failure);
                  }
                });
    // A server that is stuck on its disk still sends heartbeats.
    return answer
        .orTimeout(timeoutMillis, MILLISECONDS)
        .whenComplete(
            (_, failure) -> {
              if (failure instanceof TimeoutException) {
                // Nobody would take a late answer.
                log.warn(
                    "Cutting {}, which has left a request unanswered for {} ms",
                    endpoint,
                    timeoutMillis);
                endpoint.abort();
              }
            });
  }
}
