package dev.ucxjava.cli.transfer;

import dev.ucxjava.Context;
import dev.ucxjava.Wire;
import dev.ucxjava.Worker;
import dev.ucxjava.cli.Child;
import dev.ucxjava.cli.Durations;
import dev.ucxjava.cli.Failure;
import dev.ucxjava.internal.ucx.TransportChoice;
import java.net.Inet6Address;
import java.net.InetAddress;
import java.time.Duration;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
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

  @Option(
      names = "--set",
      paramLabel = "KEY=VALUE",
      description = "A UCX option, such as TLS=tcp. May be repeated.")
  private Map<String, String> settings = new LinkedHashMap<>();

  @Option(
      names = "--timeout",
      paramLabel = "TIME",
      description = "The limit on each wait for the peer. Default: 30s.")
  private @Nullable Duration timeout;

  public Wire wire() {
    return plain ? Wire.PLAIN : Wire.MANAGED;
  }

  public Duration timeout() {
    return givenTimeout().orElse(DEFAULT_TIMEOUT);
  }

  public Optional<Duration> givenTimeout() {
    return Optional.ofNullable(timeout);
  }

  /** The UCX options that {@code --set} gave, and those that the command has added. */
  public Map<String, String> settings() {
    return new LinkedHashMap<>(settings);
  }

  /** Sets a UCX option, unless the user has, by {@code --set} or in the environment. */
  public void setUnlessChosen(String key, String value) {
    if (!settings.containsKey("UCX_" + key) && System.getenv("UCX_" + key) == null) {
      settings.putIfAbsent(key, value);
    }
  }

  /**
   * Keeps UCX off the network, unless the user has chosen its devices, or transports that leave out
   * TCP: loopback has no other, and the rest open no ports.
   */
  public void keepToLoopback() {
    String inherited = System.getenv().getOrDefault("UCX_TLS", "all");
    String transports = settings.getOrDefault("TLS", settings.getOrDefault("UCX_TLS", inherited));
    if (new TransportChoice(transports).allowsTcp()) {
      setUnlessChosen("NET_DEVICES", "lo");
    }
  }

  /** Suits UCX to the address that is to be listened on or connected to. */
  public void prepareFor(InetAddress address) {
    if (address.isLoopbackAddress()) {
      keepToLoopback();
    }
    if (address instanceof Inet6Address) {
      setUnlessChosen("TCP_AF_PRIO", "inet6");
    }
  }

  /** Refuses options that do not go together. */
  public void validate() {
    if (noFailureDetection && !plain) {
      throw Failure.wrongUsage("--no-failure-detection needs --plain");
    }
    memory.validate();
  }

  public Context newContext() {
    validate();
    Context.Builder builder = Context.builder();
    settings.forEach(builder::option);
    return builder.build();
  }

  public Worker.Builder workerBuilder(Context context) {
    return context
        .workerBuilder()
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
    settings.forEach((key, value) -> arguments.add("--set=" + key + "=" + value));
    if (timeout != null) {
      arguments.add("--timeout=" + Durations.format(timeout));
    }
    return arguments;
  }
}
