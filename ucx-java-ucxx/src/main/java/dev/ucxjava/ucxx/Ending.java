package dev.ucxjava.ucxx;

import dev.ucxjava.CloseTimeoutException;
import dev.ucxjava.Endpoint;
import dev.ucxjava.EndpointClosedException;
import dev.ucxjava.PeerFailedException;
import java.lang.foreign.MemorySegment;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * How a connection ends. UCX shows a peer's close as a failure. UCX-Py first says goodbye, with the
 * number of messages that it sent, and the receiver of that hangs up once it has taken them all.
 * UCXX says nothing.
 */
final class Ending {
  private static final long GOODBYE = 1;
  private static final long UNKNOWN = -1;

  private final Endpoint endpoint;
  private final Dialect dialect;
  private final CompletableFuture<@Nullable Void> ended = new CompletableFuture<>();
  private final AtomicLong taken = new AtomicLong();

  /** The number in the peer's goodbye. */
  private volatile long peerTotal = UNKNOWN;

  private volatile boolean closing;
  private volatile boolean saidGoodbye;
  private volatile boolean hungUp;
  private volatile @Nullable CloseTimeoutException overdue;

  /** Listens for the peer's goodbye on that tag. */
  Ending(Endpoint endpoint, Dialect dialect, long controlTag) {
    this.endpoint = endpoint;
    this.dialect = dialect;
    CompletableFuture<?> heard =
        dialect == Dialect.UCX_PY
            ? hearGoodbye(controlTag)
            : CompletableFuture.completedFuture(null);
    Futures.onEnd(endpoint.closed(), failure -> Futures.onEnd(heard, _ -> settle(failure)));
  }

  /** Succeeds if the end was orderly. */
  CompletableFuture<@Nullable Void> ended() {
    return ended;
  }

  void countTaken(int messages) {
    taken.addAndGet(messages);
    hangUpIfDue();
  }

  /** Closes once the sends have drained, and cuts the connection after the limit. */
  void close(CompletableFuture<Long> drained, long peersControlTag, Duration limit) {
    closing = true;
    hangUpIfDue();
    Futures.onEnd(
        Futures.<@Nullable Void>within(limit, ended.copy()),
        failure -> {
          if (failure instanceof TimeoutException) {
            overdue =
                new CloseTimeoutException(
                    "cut the connection to %s, which had not received all that was sent after %d ms"
                        .formatted(Handshake.peerOf(endpoint), limit.toMillis()));
            endpoint.abort();
          }
        });
    var _ =
        drained.thenCompose(
            sent ->
                dialect == Dialect.UCXX
                    ? endpoint.closeAsync()
                    : sayGoodbye(peersControlTag, sent));
  }

  /** Starts an operation. A user who has not closed the endpoint must not be thrown at for that. */
  <T extends @Nullable Object> CompletableFuture<T> unlessHungUp(
      Supplier<CompletableFuture<T>> starter) {
    try {
      return starter.get();
    } catch (IllegalStateException e) {
      if (!hungUp) {
        throw e;
      }
      return CompletableFuture.failedFuture(closedInOrder());
    }
  }

  /** Fails with the same, unless what looked like the peer's death was a close. */
  <T extends @Nullable Object> CompletableFuture<T> explain(Throwable thrown) {
    Throwable failure = Futures.causeOf(thrown);
    if (!(failure instanceof PeerFailedException) || endpoint.isOpen()) {
      return CompletableFuture.failedFuture(failure);
    }
    return ended
        .handle((_, disorder) -> disorder == null ? closedInOrder() : failure)
        .thenCompose(CompletableFuture::failedFuture);
  }

  EndpointClosedException closedInOrder() {
    return new EndpointClosedException(
        "the connection to " + Handshake.peerOf(endpoint) + " was closed");
  }

  private CompletableFuture<@Nullable Void> sayGoodbye(long tag, long sent) {
    saidGoodbye = endpoint.isOpen();
    return endpoint.send(tag, MemorySegment.ofArray(new long[] {GOODBYE, sent}));
  }

  private CompletableFuture<?> hearGoodbye(long tag) {
    long[] words = new long[2];
    return endpoint
        .receive(tag, MemorySegment.ofArray(words))
        .thenRun(
            () -> {
              if (words[0] == GOODBYE) {
                peerTotal = words[1];
                hangUpIfDue();
              }
            });
  }

  private void hangUpIfDue() {
    if (peerTotal >= 0 && (closing || taken.get() >= peerTotal)) {
      hungUp = true;
      endpoint.abort();
    }
  }

  private void settle(@Nullable Throwable failure) {
    CloseTimeoutException late = overdue;
    boolean announced = failure instanceof PeerFailedException && (peerTotal >= 0 || saidGoodbye);
    if (failure == null || hungUp || announced) {
      ended.complete(null);
    } else {
      ended.completeExceptionally(late == null ? failure : late);
    }
  }
}
