package dev.ucxjava.ucxx;

import dev.ucxjava.ConnectFailedException;
import dev.ucxjava.Endpoint;
import dev.ucxjava.EndpointClosedException;
import dev.ucxjava.PeerFailedException;
import dev.ucxjava.UcxException;
import dev.ucxjava.UcxStatus;
import java.lang.foreign.MemorySegment;
import java.security.SecureRandom;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeoutException;

/**
 * The libraries' {@code exchange_peer_info}: on the byte stream, the listener first, each side
 * announces the tags on which it receives, and then their hash. UCXX has one tag, UCX-Py two.
 */
final class Handshake {
  private static final SecureRandom RANDOM = new SecureRandom();

  /** One side's tags. Only UCX-Py has one for control. */
  record Announcement(long messages, long control) {
    static Announcement random() {
      return new Announcement(RANDOM.nextLong(), RANDOM.nextLong());
    }

    MemorySegment encode(Dialect dialect) {
      return MemorySegment.ofArray(
          switch (dialect) {
            case UCXX -> new long[] {messages, Hashes.ofUnsigned(messages)};
            case UCX_PY -> new long[] {messages, control, Hashes.ofUnsigned(messages, control)};
          });
    }
  }

  private final Endpoint endpoint;
  private final Dialect dialect;
  private final boolean listening;
  private final Duration timeout;
  private final long[] heard = new long[3];
  private volatile boolean heardStart;

  Handshake(Endpoint endpoint, Dialect dialect, boolean listening, Duration timeout) {
    this.endpoint = endpoint;
    this.dialect = dialect;
    this.listening = listening;
    this.timeout = timeout;
  }

  /** Gives the peer's tags, or fails with a {@link ConnectFailedException}. */
  CompletableFuture<Announcement> exchange(Announcement own) {
    MemorySegment ours = own.encode(dialect);
    CompletableFuture<Announcement> theirs =
        listening
            ? endpoint.stream().send(ours).thenCompose(_ -> hear())
            : hear().thenCompose(tags -> endpoint.stream().send(ours).thenApply(_ -> tags));
    return Futures.within(timeout, theirs)
        .exceptionally(
            failure -> {
              throw explain(Futures.causeOf(failure));
            });
  }

  /** Reads the shorter form first, whichever is expected, so that the other can be named. */
  private CompletableFuture<Announcement> hear() {
    MemorySegment words = MemorySegment.ofArray(heard);
    return endpoint.stream()
        .receiveAll(words.asSlice(0, 2 * Long.BYTES))
        .thenCompose(
            _ -> {
              if (heard[1] == Hashes.ofUnsigned(heard[0])) {
                return CompletableFuture.completedFuture(Dialect.UCXX);
              }
              heardStart = true;
              return endpoint.stream()
                  .receiveAll(words.asSlice(2 * Long.BYTES))
                  .thenApply(_ -> requireUcxPy());
            })
        .thenApply(
            spoken -> {
              if (spoken != dialect) {
                throw failure("the peer speaks " + spoken, UcxStatus.REJECTED);
              }
              return new Announcement(heard[0], heard[1]);
            });
  }

  private Dialect requireUcxPy() {
    if (heard[2] != Hashes.ofUnsigned(heard[0], heard[1])) {
      throw failure("the checksum is neither UCXX's nor UCX-Py's", UcxStatus.REJECTED);
    }
    return Dialect.UCX_PY;
  }

  private ConnectFailedException explain(Throwable cause) {
    if (cause instanceof ConnectFailedException known) {
      return known;
    }
    UcxStatus status = cause instanceof UcxException ucx ? ucx.status() : UcxStatus.TIMED_OUT;
    String what =
        switch (cause) {
          case TimeoutException _ -> "the peer did not answer within " + timeout.toMillis() + " ms";
          case PeerFailedException _ -> "the peer left";
          default -> "it was cut short";
        };
    ConnectFailedException failure =
        failure(cause instanceof EndpointClosedException ? what : what + "; " + guess(), status);
    failure.initCause(cause);
    return failure;
  }

  private String guess() {
    if (heardStart) {
      return "what came is neither UCXX's nor UCX-Py's";
    }
    if (listening && dialect == Dialect.UCXX) {
      return "it probably speaks UCX-Py, whose handshake is longer, or needs the plain wire alone";
    }
    return "it may be a C, C++ or JUCX program, which has no handshake and needs the plain wire"
        + " alone, or its event loop is blocked";
  }

  private ConnectFailedException failure(String reason, UcxStatus status) {
    return new ConnectFailedException(
        "the %s handshake with %s failed: %s".formatted(dialect, peerOf(endpoint), reason), status);
  }

  static String peerOf(Endpoint endpoint) {
    return endpoint
        .remoteAddress()
        .map(address -> address.getHostString() + ":" + address.getPort())
        .orElse("the peer");
  }
}
