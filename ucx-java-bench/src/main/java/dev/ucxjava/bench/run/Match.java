package dev.ucxjava.bench.run;

import dev.ucxjava.bench.run.Run.Pattern;
import dev.ucxjava.bench.side.Workload;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.function.Function;

/** A client and a server, kept in step. The client is called on the calling thread. */
public final class Match implements AutoCloseable {
  private static final long WARM_UP_SLICE_NANOS = 20_000_000;

  // Either shows that no further compilation is due, even of what runs once in many messages.
  private static final long QUIET_COUNT = 200_000;
  private static final long QUIET_NANOS = 600_000_000;

  /** The control messages between runs keep the compilers this busy. */
  private static final long NEGLIGIBLE_MILLIS = 25;

  private final Player client;
  private final RemotePlayer server;
  private final ExecutorService serverCalls =
      Executors.newSingleThreadExecutor(
          Thread.ofPlatform().daemon().name("server-calls").factory());

  private record Both<T>(T client, T server) {}

  /** Takes both players over. */
  public Match(Player client, RemotePlayer server) {
    this.client = client;
    this.server = server;
  }

  public void connect(Workload workload) {
    Both<String> offers = both(player -> player.open(workload));
    var _ =
        both(
            player -> {
              player.connect(player.equals(server) ? offers.client() : offers.server());
              return true;
            });
  }

  /** Has both sides make buffers of that size. Size 0 frees them. */
  public void allocate(long size) {
    var _ =
        both(
            player -> {
              player.prepare(size);
              return true;
            });
  }

  /** Allocates, checks one round trip, and returns the transport that it took. */
  public String prepare(long size) {
    allocate(size);
    var _ = run(Run.of(Pattern.PING_PONG, 1));
    return both(Player::check).client();
  }

  /** Returns what the client saw. */
  public Sample run(Run run) {
    return both(player -> player.run(run)).client();
  }

  /**
   * Waits until both sides' JIT compilers are idle, and returns the milliseconds they have worked.
   */
  public long settle() {
    Both<Long> millis = both(Player::settle);
    return millis.client() + millis.server();
  }

  /** Has the server answer pings from now on, and returns at once. Only closing ends that. */
  public void answerForEver() {
    var _ = serverCalls.submit(() -> server.run(new Run(Pattern.PING_PONG, Long.MAX_VALUE, 0)));
  }

  /**
   * Runs the pattern until the JIT compilers of both sides have gone quiet, or for the limit.
   *
   * @return about how many nanoseconds each count of a run takes
   */
  public double warmUp(Pattern pattern, Duration limit) {
    long deadline = System.nanoTime() + limit.toNanos();
    long compiled = 0;
    long quietCount = 0;
    long quietNanos = 0;
    for (long count = 1; ; ) {
      long start = System.nanoTime();
      var _ = run(Run.of(pattern, count));
      long nanos = System.nanoTime() - start;
      quietCount += count;
      quietNanos += nanos;
      long millis = settle();
      if (millis - compiled > NEGLIGIBLE_MILLIS) {
        compiled = millis;
        quietCount = 0;
        quietNanos = 0;
      }
      if ((quietCount > QUIET_COUNT && quietNanos > 10 * WARM_UP_SLICE_NANOS)
          || quietNanos > QUIET_NANOS
          || System.nanoTime() - deadline > 0) {
        return (double) nanos / count;
      }
      count = Math.clamp(count * WARM_UP_SLICE_NANOS / nanos, count / 2 + 1, count * 16);
    }
  }

  @Override
  public void close() {
    // The server first: it may still be waiting for a ping, and would report the client's leaving.
    try (client) {
      server.close();
    } finally {
      serverCalls.shutdownNow();
    }
  }

  private <T> Both<T> both(Function<Player, T> call) {
    CompletableFuture<T> atServer =
        CompletableFuture.supplyAsync(() -> call.apply(server), serverCalls);
    if (client instanceof RemotePlayer remote) {
      // A rival would not notice that its server has failed.
      var _ =
          atServer.whenComplete(
              (_, failure) -> {
                if (failure != null) {
                  remote.close();
                }
              });
    }
    try {
      return new Both<>(call.apply(client), atServer.join());
    } catch (RuntimeException e) {
      if (atServer.isCompletedExceptionally()
          && atServer.exceptionNow() instanceof RuntimeException cause) {
        throw cause;
      }
      throw e;
    }
  }
}
