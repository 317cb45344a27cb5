package dev.ucxjava.cli;

import dev.ucxjava.Context;
import dev.ucxjava.Tags;
import dev.ucxjava.Wire;
import dev.ucxjava.Worker;
import java.time.Duration;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.ITypeConverter;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.TypeConversionException;

/** The options on which the two sides of a transfer agree, and what is made from them. */
public final class CommonOptions {
  private static final Duration DEFAULT_TIMEOUT = Duration.ofSeconds(30);
  private static final int LAST_ID = 65_535;

  /** The two kinds of message. */
  public enum Api {
    TAG,
    AM
  }

  @Option(
      names = "--api",
      paramLabel = "tag|am",
      description = "Tag messages (the default) or active messages.")
  private Api api = Api.TAG;

  @Option(
      names = "--tag",
      paramLabel = "NUMBER|NAME",
      converter = TagConverter.class,
      description = "The tag: decimal, 0x hexadecimal, or a name to hash. Default: 0.")
  private long tag;

  @Option(
      names = "--id",
      paramLabel = "NUMBER",
      description = "The active-message id, 0 to 65535. Default: 0.")
  private int id;

  @Option(names = "--echo", description = "The listener sends each message back to be checked.")
  private boolean echo;

  @Option(names = "--plain", description = "Speak bare UCP, as C programs and JUCX do.")
  private boolean plain;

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

  public Api api() {
    return api;
  }

  public long tag() {
    return tag;
  }

  public int id() {
    return id;
  }

  public boolean echo() {
    return echo;
  }

  public Wire wire() {
    return plain ? Wire.PLAIN : Wire.MANAGED;
  }

  public Duration timeout() {
    return timeout == null ? DEFAULT_TIMEOUT : timeout;
  }

  /** The UCX options that {@code --set} and {@link #keepToLoopback} gave. */
  public Map<String, String> settings() {
    return new LinkedHashMap<>(settings);
  }

  /** Keeps UCX off the network, unless the user has chosen its devices. */
  public void keepToLoopback() {
    if (!settings.containsKey("UCX_NET_DEVICES") && System.getenv("UCX_NET_DEVICES") == null) {
      settings.putIfAbsent("NET_DEVICES", "lo");
    }
  }

  /** Refuses what the library would refuse only once a peer has connected. */
  public void validate() {
    if (id < 0 || id > LAST_ID) {
      throw Failure.wrongUsage("--id " + id + " is not between 0 and " + LAST_ID);
    }
    if (!plain && Long.compareUnsigned(tag, Tags.MAX_MANAGED) > 0) {
      throw Failure.wrongUsage(
          "--tag 0x%x has more than 48 bits, which needs --plain".formatted(tag));
    }
  }

  public Context newContext() {
    validate();
    Context.Builder builder = Context.builder();
    settings.forEach(builder::option);
    return builder.build();
  }

  public Worker.Builder workerBuilder(Context context) {
    return context.workerBuilder().wire(wire()).connectTimeout(timeout()).closeTimeout(timeout());
  }

  public MessageMemory newMemory(Context context) {
    return memory.open(context);
  }

  /** Waits for up to the timeout; {@code what} completes "waiting for". */
  public <T extends @Nullable Object> T await(CompletableFuture<T> future, String what) {
    try {
      return future.get(timeout().toNanos(), TimeUnit.NANOSECONDS);
    } catch (ExecutionException e) {
      throw Failure.of(e);
    } catch (TimeoutException e) {
      throw Failure.timedOut(
          "timed out after " + Durations.format(timeout()) + " waiting for " + what);
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      throw Failure.failed("interrupted while waiting for " + what);
    }
  }

  /** These options as arguments, for a {@link Child} that plays the other side. */
  public List<String> arguments() {
    List<String> arguments = new ArrayList<>(memory.arguments());
    arguments.add("--api=" + api);
    arguments.add("--tag=" + Long.toUnsignedString(tag));
    arguments.add("--id=" + id);
    if (echo) {
      arguments.add("--echo");
    }
    if (plain) {
      arguments.add("--plain");
    }
    settings.forEach((key, value) -> arguments.add("--set=" + key + "=" + value));
    if (timeout != null) {
      arguments.add("--timeout=" + Durations.format(timeout));
    }
    return arguments;
  }

  static final class TagConverter implements ITypeConverter<Long> {
    @Override
    public Long convert(String text) {
      try {
        if (text.matches("0[xX]\\p{XDigit}+")) {
          return Long.parseUnsignedLong(text.substring(2), 16);
        }
        return text.matches("-?\\d+") ? Long.parseUnsignedLong(text) : Tags.of(text);
      } catch (NumberFormatException e) {
        throw new TypeConversionException("'" + text + "' is not between 0 and 2^64 - 1");
      }
    }
  }
}
