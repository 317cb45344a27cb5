package dev.ucxjava;

import dev.ucxjava.internal.worker.Redialler;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/**
 * A connection to one address that is made when it is first needed, and again whenever it has ended
 * or the peer is draining. Attempts are from 10 ms to 1 s apart, growing and at random. An endpoint
 * that it has replaced is closed once its connection has ended. All methods are for any thread.
 */
public final class Reconnector implements AutoCloseable {
  private final Redialler<Endpoint> redialler;

  Reconnector(Redialler<Endpoint> redialler) {
    this.redialler = redialler;
  }

  /**
   * The live endpoint, at once if there is one. Otherwise it waits for as long as that takes, so
   * give it a timeout; each new cause of a failed attempt is logged. A timeout or cancel of its
   * {@code thenCompose} stage also reaches the future that the function returned.
   *
   * @throws IllegalStateException if this or its worker is closed
   */
  public CompletableFuture<Endpoint> endpoint() {
    return redialler.endpoint(Reconnector::closeIfPooled);
  }

  /** Stops trying, fails the futures that wait, and closes the endpoint in order. */
  @Override
  public void close() {
    redialler.close();
  }

  private static void closeIfPooled(@Nullable Object late) {
    if (late instanceof Buffer buffer) {
      buffer.close();
    }
  }
}
