package dev.ucxjava.cli.transfer;

import dev.ucxjava.Context;
import dev.ucxjava.Wire;
import dev.ucxjava.Worker;
import dev.ucxjava.cli.Addresses;
import dev.ucxjava.cli.Child;
import dev.ucxjava.cli.Durations;
import dev.ucxjava.cli.Failure;
import java.net.InetAddress;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

/** The options that shape a context, a worker and their memory, and the making of those. */
public class ConnectionOptions {
  private static final Duration DEFAULT_TIMEOUT = Duration.ofSeconds(30);

  @Option(names = "--plain", description = "Speak bare UCP, as C programs and JUCX do.")
  private boolean plain;

  @Option(
      names = "--no-failure-detection",
      description = "With --plain: for a peer in UCX's default error mode.")
  private boolean noFailureDetection;

  @Mixin private MessageMemory.Options memory = new MessageMemory.Options();

  @Mixin private UcxOptions ucx = new UcxOptions();

  @Mixin private SecretFile secret = new SecretFile();

  @Option(
      names = "--timeout",
      paramLabel = "TIME",
      description = "The limit on each wait for the peer. Default: 30s.")
  private @Nullable Duration timeout;

  public Wire wire() {
    return plain ? Wire.PLAIN : Wire.MANAGED;
  }

  void usePlainWire() {
    plain = true;
  }

  boolean hasSecret() {
    return secret.isGiven();
  }

  public Duration timeout() {
    return givenTimeout().orElse(DEFAULT_TIMEOUT);
  }

  public Optional<Duration> givenTimeout() {
    return Optional.ofNullable(timeout);
  }

  public UcxOptions ucx() {
    return ucx;
  }

  /** For a command whose processes are all on this host. */
  public void keepToLoopback() {
    ucx.bindTo(InetAddress.ofLiteral(Addresses.LOOPBACK), wire());
  }

  /** Refuses options that do not go together. */
  public void validate() {
    if (noFailureDetection && !plain) {
      throw Failure.wrongUsage("--no-failure-detection needs --plain");
    }
    if (plain && secret.isGiven()) {
      throw Failure.wrongUsage(
          "--secret-file needs the managed wire: --plain cannot prove a secret");
    }
    secret.validate();
    memory.validate();
  }

  public Context newContext() {
    validate();
    return UcxOptions.builder(ucx.asMap()).build();
  }

  public Worker.Builder workerBuilder(Context context) {
    return secret
        .applyTo(context.workerBuilder())
        .wire(wire())
        .peerFailureDetection(!noFailureDetection)
        .connectTimeout(timeout())
        .closeTimeout(timeout());
  }

  public MessageMemory newMemory(Context context) {
    return memory.open(context);
  }

  /** Waits for up to the timeout; {@code what} completes "waiting for". */
  public <T extends @Nullable Object> T await(CompletableFuture<T> future, String what) {
    return await(future, timeout(), what);
  }

  public static <T extends @Nullable Object> T await(
      CompletableFuture<T> future, Duration limit, String what) {
    try {
      return future.get(limit.toNanos(), TimeUnit.NANOSECONDS);
    } catch (ExecutionException e) {
      throw Failure.of(e);
    } catch (TimeoutException e) {
      throw Failure.timedOut(limit, what);
    } catch (InterruptedException e) {
      throw Failure.interrupted(what);
    }
  }

  /** These options as arguments, for a {@link Child} that plays the other side. */
  public List<String> arguments() {
    List<String> arguments = new ArrayList<>(memory.arguments());
    if (plain) {
      arguments.add("--plain");
    }
    if (noFailureDetection) {
      arguments.add("--no-failure-detection");
    }
    arguments.addAll(UcxOptions.arguments(ucx.asMap()));
    arguments.addAll(secret.arguments());
    if (timeout != null) {
      arguments.add("--timeout=" + Durations.format(timeout));
    }
    return arguments;
  }
}
