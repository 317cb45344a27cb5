package dev.ucxjava.cli.transfer;

import dev.ucxjava.cli.Failure;
import dev.ucxjava.ucxx.Dialect;
import dev.ucxjava.ucxx.PythonTag;
import java.util.Objects;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.ITypeConverter;
import picocli.CommandLine.Option;
import picocli.CommandLine.TypeConversionException;

/** The options of {@code listen} and {@code send} for a peer that is a Python program. */
public final class PythonOptions {
  /** What the peer sends a payload with. */
  enum Call {
    SEND_OBJ,
    SEND,
    AM_SEND
  }

  @Option(
      names = "--peer",
      paramLabel = "ucxx|ucx-py",
      converter = DialectConverter.class,
      description =
          "The peer is a Python program that uses this library. Implies --plain. A message is"
              + " its send_obj, or with --api am its am_send.")
  private @Nullable Dialect dialect;

  @Option(names = "--bare", description = "With --peer: send and recv in place of send_obj.")
  private boolean bare;

  @Option(names = "--force-tag", description = "With --peer and --tag: Python's force_tag=True.")
  private boolean forceTag;

  /** Refuses what Python has no call for, and chooses the wire. Call it before using the others. */
  public void applyTo(CommonOptions options) {
    if (!isGiven()) {
      require(!bare, "--bare needs --peer");
      require(!forceTag, "--force-tag needs --peer");
      return;
    }
    require(
        !options.hasSecret(), "--secret-file needs the managed wire: Python cannot prove a secret");
    require(options.id() == 0, "--id must be 0 with --peer: Python has no other");
    if (options.api() == CommonOptions.Api.AM) {
      require(
          !bare && !forceTag && options.givenTag().isEmpty(),
          "--tag, --bare and --force-tag do not apply to am_send");
    }
    require(!forceTag || options.givenTag().isPresent(), "--force-tag needs --tag");
    require(!forceTag || bare, "--force-tag needs --bare: send_obj has no force_tag");
    require(forceTag || options.tag() >= 0, "a --tag of 2^63 or more needs --force-tag");
    options.usePlainWire();
  }

  boolean isGiven() {
    return dialect != null;
  }

  Dialect dialect() {
    return Objects.requireNonNull(dialect);
  }

  Call call(CommonOptions options) {
    if (options.api() == CommonOptions.Api.AM) {
      return Call.AM_SEND;
    }
    return bare ? Call.SEND : Call.SEND_OBJ;
  }

  PythonTag tag(CommonOptions options) {
    return options
        .givenTag()
        .map(forceTag ? PythonTag::forced : PythonTag::of)
        .orElse(PythonTag.NONE);
  }

  private static void require(boolean condition, String complaint) {
    if (!condition) {
      throw Failure.wrongUsage(complaint);
    }
  }

  static final class DialectConverter implements ITypeConverter<Dialect> {
    @Override
    public Dialect convert(String text) {
      return Stream.of(Dialect.values())
          .filter(dialect -> dialect.toString().equalsIgnoreCase(text))
          .findFirst()
          .orElseThrow(
              () -> new TypeConversionException("'" + text + "' is neither ucxx nor ucx-py"));
    }
  }
}
