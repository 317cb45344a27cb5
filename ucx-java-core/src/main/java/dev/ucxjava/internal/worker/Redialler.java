package dev.ucxjava.internal.worker;

import dev.ucxjava.EndpointClosedException;
import dev.ucxjava.internal.log.Log;
import dev.ucxjava.internal.worker.progress.CloseFutures;
import java.net.InetSocketAddress;
import java.util.Collections;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** Keeps one live connection to an address, for as long as somebody asks for it. For any thread. */
@SuppressWarnings("UndefinedEquals") // its futures are told apart by identity
public final class Redialler<E> {
  private static final long FIRST_PAUSE_NANOS = TimeUnit.MILLISECONDS.toNanos(10);
  private static final long LONGEST_PAUSE_NANOS = TimeUnit.SECONDS.toNanos(1);

  private final WorkerCore worker;
  private final EndpointOpener<E> opener;
  private final Function<E, EndpointCore> cores;
  private final InetSocketAddress address;

  // All are guarded by this.
  private final Set<CompletableFuture<E>> waiting =
      Collections.newSetFromMap(new IdentityHashMap<>());
  private @Nullable E current;
  private @Nullable Thread dialler;
  private boolean closed;

  // Both are for the dialler, of which there is one at a time.
  private long pauseNanos;
  private long connectedAt;

  public Redialler(
      WorkerCore worker,
      EndpointOpener<E> opener,
      Function<E, EndpointCore> cores,
      InetSocketAddress address) {
    worker.requireOpen();
    this.worker = worker;
    this.opener = opener;
    this.cores = cores;
    this.address = Objects.requireNonNull(address, "address");
  }

  /** {@code discard} takes the result of a stage that came just after its timeout. */
  public CompletableFuture<E> endpoint(Consumer<@Nullable Object> discard) {
    CompletableFuture<E> future = new LinkedFuture<>(discard);
    synchronized (this) {
      if (closed || worker.isClosing()) {
        throw new IllegalStateException("the reconnector or its worker is closed");
      }
      if (current != null && cores.apply(current).welcomesRequests()) {
        future.complete(current);
        return future;
      }
      waiting.add(future);
      if (dialler == null) {
        dialler = Thread.ofVirtual().name("ucx-reconnector").start(this::dial);
      }
    }
    var _ = future.whenComplete((_, _) -> forget(future));
    return future;
  }

  public void close() {
    E last;
    synchronized (this) {
      closed = true;
      last = current;
      if (dialler != null) {
        dialler.interrupt();
      }
    }
    if (last != null) {
      CloseFutures.awaitQuietly(cores.apply(last).closeAsync());
    }
  }

  private synchronized void forget(CompletableFuture<E> future) {
    waiting.remove(future);
  }

  private void dial() {
    // A server that takes connections only to drop them is backed off from too.
    pauseNanos =
        System.nanoTime() - connectedAt > LONGEST_PAUSE_NANOS && hasConnected() ? 0 : pauseNanos;
    String lastCause = "";
    try {
      while (isWanted()) {
        TimeUnit.NANOSECONDS.sleep(
            ThreadLocalRandom.current().nextLong(pauseNanos / 2, pauseNanos + 1));
        pauseNanos = Math.clamp(2 * pauseNanos, FIRST_PAUSE_NANOS, LONGEST_PAUSE_NANOS);
        try {
          publish(connect());
          return;
        } catch (ExecutionException | IllegalArgumentException e) {
          String cause = String.valueOf((e.getCause() == null ? e : e.getCause()).getMessage());
          if (!cause.equals(lastCause)) {
            Log.warn("A reconnector goes on trying: " + cause);
          }
          lastCause = cause;
        }
      }
    } catch (InterruptedException | IllegalStateException e) {
      fail(new EndpointClosedException("the reconnector or its worker was closed"));
    } catch (RuntimeException | Error e) {
      fail(e);
    }
  }

  /** The name is looked up each time, as a server may come back at another address. */
  private E connect() throws ExecutionException, InterruptedException {
    CompletableFuture<E> attempt =
        opener.connect(new InetSocketAddress(address.getHostString(), address.getPort()));
    try {
      return attempt.get();
    } catch (InterruptedException e) {
      attempt.cancel(true);
      var _ = attempt.thenAccept(late -> cores.apply(late).abort());
      throw e;
    }
  }

  private synchronized boolean hasConnected() {
    return current != null;
  }

  private synchronized boolean isWanted() {
    dialler = waiting.isEmpty() ? null : dialler;
    return dialler != null;
  }

  private void publish(E endpoint) {
    connectedAt = System.nanoTime();
    List<CompletableFuture<E>> served;
    E replaced;
    synchronized (this) {
      if (closed) {
        cores.apply(endpoint).abort();
        throw new IllegalStateException("closed");
      }
      replaced = current;
      current = endpoint;
      served = takeWaiting();
    }
    if (replaced != null) {
      // Nobody else would drop its untaken messages. Its replies may still come until it ends.
      EndpointCore old = cores.apply(replaced);
      var _ = old.closed().whenComplete((_, _) -> old.abort());
    }
    // Each on a thread of its own, or one caller's continuation could hold the others up.
    served.forEach(future -> Thread.startVirtualThread(() -> future.complete(endpoint)));
  }

  private void fail(Throwable failure) {
    takeWaiting().forEach(future -> future.completeExceptionally(failure));
  }

  private synchronized List<CompletableFuture<E>> takeWaiting() {
    List<CompletableFuture<E>> taken = List.copyOf(waiting);
    waiting.clear();
    dialler = null;
    return taken;
  }
}
