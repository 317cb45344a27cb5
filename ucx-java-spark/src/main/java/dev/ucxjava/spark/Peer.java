package dev.ucxjava.spark;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import dev.ucxjava.Buffer;
import dev.ucxjava.Endpoint;
import dev.ucxjava.spark.Requests.Block;
import dev.ucxjava.spark.Requests.Piece;
import java.lang.foreign.MemorySegment;
import java.util.List;
import java.util.UUID;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CompletableFuture;
import java.util.function.BooleanSupplier;
import java.util.function.Supplier;

/**
 * The connection to another executor's {@link BlockServer}, which all tasks share. A request that
 * is no longer {@code wanted} when its turn comes is cancelled. For any thread.
 */
final class Peer {
  /** Enough to hide the server's disk, and few enough that one frozen peer cannot block it. */
  private static final int MOST_REQUESTS = 8;

  private final Endpoint endpoint;
  private final UUID key;
  private final long timeoutMillis;
  private final Throttle requests = new Throttle(MOST_REQUESTS);

  Peer(Endpoint endpoint, UUID key, long timeoutMillis) {
    this.endpoint = endpoint;
    this.key = key;
    this.timeoutMillis = timeoutMillis;
  }

  /** The reply to a {@link Requests#BATCH}, which the caller closes. */
  CompletableFuture<Buffer> batch(List<Block> blocks, BooleanSupplier wanted) {
    return inTurn(
        wanted,
        () -> endpoint.request(Requests.BATCH, Requests.batch(key, blocks), MemorySegment.NULL));
  }

  /** Reads a piece into the start of the segment, which must stay valid until the future ends. */
  CompletableFuture<MemorySegment> piece(Piece piece, MemorySegment into, BooleanSupplier wanted) {
    MemorySegment header = Requests.piece(key, piece);
    MemorySegment target = into.asSlice(0, piece.length());
    return inTurn(
            wanted, () -> endpoint.request(Requests.PIECE, header, MemorySegment.NULL, target))
        .thenApply(
            reply -> {
              if (reply.size() != piece.length()) {
                throw new IllegalStateException(reply.size() + " bytes came for " + piece);
              }
              return target;
            });
  }

  private <T> CompletableFuture<T> inTurn(
      BooleanSupplier wanted, Supplier<CompletableFuture<T>> request) {
    return requests.submit(
        () -> {
          if (!wanted.getAsBoolean()) {
            throw new CancellationException();
          }
          // A server that is stuck on its disk still sends heartbeats.
          return request.get().orTimeout(timeoutMillis, MILLISECONDS);
        });
  }
}
