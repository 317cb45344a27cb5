package dev.ucxjava.cli.transfer;

import dev.ucxjava.Endpoint;
import dev.ucxjava.Tags;
import dev.ucxjava.Wire;
import dev.ucxjava.cli.Failure;
import java.lang.foreign.MemorySegment;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.ITypeConverter;
import picocli.CommandLine.Option;
import picocli.CommandLine.TypeConversionException;

/** The options on which the two sides of a transfer agree: the connection's, and the messages'. */
public final class CommonOptions extends ConnectionOptions {
  /** The size of a message for which the user has given none. */
  public static final long DEFAULT_BYTES = 888_884;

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
      description =
          "The tag: decimal, 0x hexadecimal, or a name to hash. Default: 0, or none with --peer.")
  private @Nullable Long tag;

  @Option(
      names = "--id",
      paramLabel = "NUMBER",
      description = "The active-message id, 0 to 65535. Default: 0.")
  private int id;

  @Option(names = "--echo", description = "The listener sends each message back to be checked.")
  private boolean echo;

  public Api api() {
    return api;
  }

  public long tag() {
    return givenTag().orElse(0L);
  }

  Optional<Long> givenTag() {
    return Optional.ofNullable(tag);
  }

  public int id() {
    return id;
  }

  public boolean echo() {
    return echo;
  }

  /** Also refuses what the library would refuse only once a peer has connected. */
  @Override
  public void validate() {
    super.validate();
    if (id < 0 || id > LAST_ID) {
      throw Failure.wrongUsage("--id " + id + " is not between 0 and " + LAST_ID);
    }
    if (wire() == Wire.MANAGED && Long.compareUnsigned(tag(), Tags.MAX_MANAGED) > 0) {
      throw Failure.wrongUsage(
          "--tag 0x%x has more than 48 bits, which needs --plain".formatted(tag()));
    }
  }

  /** Sends a message of the chosen kind; only an active message has a header. */
  public CompletableFuture<@Nullable Void> send(
      Endpoint to, MemorySegment header, MemorySegment body) {
    return api == Api.TAG ? to.send(tag(), body) : to.sendMessage(id, header, body);
  }

  /** The kind of message and its tag or id, in words. */
  public String describeMessages() {
    return api == Api.TAG ? "tag 0x" + Long.toHexString(tag()) : "active message " + id;
  }

  @Override
  public List<String> arguments() {
    List<String> arguments = new ArrayList<>(super.arguments());
    arguments.add("--api=" + api);
    arguments.add("--tag=" + Long.toUnsignedString(tag()));
    arguments.add("--id=" + id);
    if (echo) {
      arguments.add("--echo");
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
