package dev.ucxjava.ucxx;

import dev.ucxjava.CloseTimeoutException;
import dev.ucxjava.Endpoint;
import dev.ucxjava.EndpointClosedException;
import dev.ucxjava.PeerFailedException;
import java.lang.foreign.MemorySegment;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeoutException;
import org.jspecify.annotations.Nullable;

/**
 * How a connection ends. UCX shows a peer's close as a failure. UCX-Py first says goodbye, with the
 * number of messages that it sent, and the receiver of that hangs up once it has taken them all.
 * UCXX says nothing.
 */
final class Ending {
  private static final long GOODBYE = 1;

  private final Endpoint endpoint;
  private final Dialect dialect;
  private final CompletableFuture<@Nullable Void> ended = new CompletableFuture<>();
  private volatile boolean saidGoodbye;
  private volatile @Nullable CloseTimeoutException overdue;

  /** Listens for the peer's goodbye on that tag. */
  Ending(Endpoint endpoint, Dialect dialect, long controlTag) {
    this.endpoint = endpoint;
    this.dialect = dialect;
    CompletableFuture<Boolean> heard =
        dialect == Dialect.UCX_PY
            ? hearGoodbye(controlTag)
            : CompletableFuture.completedFuture(false);
    Futures.onEnd(
        endpoint.closed(), failure -> Futures.onEnd(heard, _ -> settle(failure, heard.join())));
  }

  /** Succeeds if the end was orderly. */
  CompletableFuture<@Nullable Void> ended() {
    return ended;
  }

  /** Closes once the sends have drained, and cuts the connection after the limit. */
  void close(CompletableFuture<Long> drained, long peersControlTag, Duration limit) {
    Futures.onEnd(
        Futures.within(limit, ended.copy()),
        failure -> {
          if (failure instanceof TimeoutException) {
            overdue =
                new CloseTimeoutException(
                    "the close of the connection to %s took over %d ms: it has not received all that was sent"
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

  /** Fails with the same, unless what looked like the peer's death was a close. */
  <T> CompletableFuture<T> explain(Throwable thrown) {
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

  private CompletableFuture<Boolean> hearGoodbye(long tag) {
    long[] words = new long[2];
    return endpoint
        .receive(tag, MemorySegment.ofArray(words))
        .handle((_, failure) -> failure == null && words[0] == GOODBYE);
  }

  private void settle(@Nullable Throwable failure, boolean heardGoodbye) {
    CloseTimeoutException late = overdue;
    if (failure == null
        || (failure instanceof PeerFailedException && (heardGoodbye || saidGoodbye))) {
      ended.complete(null);
    } else {
      ended.completeExceptionally(late == null ? failure : late);
    }
  }
}
