package dev.ucxjava.soak;

import dev.ucxjava.Context;
import dev.ucxjava.Worker;
import dev.ucxjava.cli.Failure;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.Random;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

@Command(
    name = "soak",
    description =
        "Look for leaks and hangs: mixed traffic with peers that are killed, frozen and cut off,"
            + " then many short connections, then many at once. Fails unless resources level off.")
public final class SoakCommand implements Callable<Integer> {
  /** Whatever takes longer has hung. */
  static final Duration LIMIT = Duration.ofSeconds(60);

  static final InetSocketAddress ANY_PORT =
      new InetSocketAddress(InetAddress.ofLiteral("127.0.0.1"), 0);

  @Option(
      names = "--duration",
      paramLabel = "TIME",
      description = "How long traffic and faults last. Default: 10m.")
  private Duration duration = Duration.ofMinutes(10);

  @Option(
      names = "--fault-every",
      paramLabel = "TIME",
      description = "The time between two faults. Default: 3s.")
  private Duration faultEvery = Duration.ofSeconds(3);

  @Option(
      names = "--cycles",
      paramLabel = "NUMBER",
      description = "How often to connect and close. Default: ${DEFAULT-VALUE}.")
  private int cycles = 10_000;

  @Option(
      names = "--endpoints",
      paramLabel = "NUMBER",
      description = "How many connections at once. Default: ${DEFAULT-VALUE}.")
  private int endpoints = 1000;

  @Option(
      names = "--seed",
      paramLabel = "NUMBER",
      description = "Picks the sizes and faults. Default: ${DEFAULT-VALUE}.")
  private long seed = 1;

  @Option(names = "--echo-peer", hidden = true)
  private @Nullable String peerTransports;

  @Override
  public Integer call() throws InterruptedException {
    if (peerTransports != null) {
      EchoPeer.serve(peerTransports);
      return 0;
    }
    if (cycles < 1 || endpoints < 1) {
      throw Failure.wrongUsage("--cycles and --endpoints must be at least 1");
    }

    try (Context context = contextWith("all");
        Context onlyTcp = contextWith("tcp")) {
      System.out.println("UCX " + context.ucxVersion() + ", seed " + seed);
      Worker worker = newWorker(context);
      Gauges gauges = new Gauges(worker);
      String traffic =
          new Storm(worker, newWorker(onlyTcp), new Random(seed), gauges)
              .blow(duration, faultEvery);
      Churn churn =
          new Churn(worker, context.workerBuilder().connectTimeout(LIMIT).build(), gauges);
      churn.connectAndClose(cycles);
      churn.holdOpen(endpoints);
      System.out.println(traffic);
      gauges.requireLevel();
    }
    System.out.println("Nothing hung, and everything levelled off.");
    return 0;
  }

  private static Worker newWorker(Context context) {
    return context.workerBuilder().peerTimeout(Lane.PEER_TIMEOUT).connectTimeout(LIMIT).build();
  }

  static Context contextWith(String transports) {
    return Context.builder().option("NET_DEVICES", "lo").option("TLS", transports).build();
  }

  /** The future's result; its failure is thrown as a {@link CompletionException}. */
  static <T extends @Nullable Object> T within(CompletableFuture<T> future, String what) {
    try {
      return future.get(LIMIT.toSeconds(), TimeUnit.SECONDS);
    } catch (ExecutionException e) {
      throw new CompletionException(e.getCause());
    } catch (TimeoutException e) {
      throw Failure.timedOut(what + " hung");
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      throw Failure.failed("interrupted while waiting for " + what);
    }
  }
}
