package dev.ucxjava.internal.ucx;

import dev.ucxjava.Configuration;
import dev.ucxjava.Configuration.Option;
import dev.ucxjava.Configuration.Source;
import dev.ucxjava.UcxStatus;
import dev.ucxjava.internal.loader.UcxLibrary;
import dev.ucxjava.internal.loader.WrittenSetting;
import dev.ucxjava.internal.log.Printable;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Function;
import java.util.function.IntSupplier;

/** Names the setting behind a failure, of which UCX's status says only "invalid parameter". */
final class Refusals {
  private static final List<String> NEVER_ZERO =
      List.of(
          "KEEPALIVE_INTERVAL",
          "KEEPALIVE_NUM_EPS",
          "RECOVERY_RETRIES",
          "MIN_RNDV_CHUNK_SIZE",
          "MIN_RMA_CHUNK_SIZE",
          "DYNAMIC_TL_SWITCH_INTERVAL");
  private static final List<String> SEGMENTS = List.of("SYSV_SEG_SIZE", "POSIX_SEG_SIZE");
  private static final int LONGEST_SEGMENT = 0xffff;

  private Refusals() {}

  /** Throws for values that UCX's parser takes, and that fail later or only on one wire. */
  static void requireUsable(Configuration inForce) {
    for (Option option : inForce.options()) {
      String key = option.key();
      String value = option.value();
      if (key.equals("TLS") && value.matches("[,^]*")) {
        throw new IllegalArgumentException(
            quote(option) + " names no transport; write all, or a list such as sm,tcp");
      }
      if (NEVER_ZERO.contains(key) && (value.equals("0") || value.equals("0.00us"))) {
        throw new IllegalArgumentException(
            quote(option)
                + " must be above 0"
                + (key.endsWith("INTERVAL") ? "; write inf for never" : ""));
      }
      // UCX takes a larger size, but a queue's slot holds the length in 16 bits.
      if (SEGMENTS.contains(key) && UcpConfig.bytesOf(value).orElse(0) > LONGEST_SEGMENT) {
        throw new IllegalArgumentException(
            key + " is " + value + ", but UCX cuts messages short unless it is below 64K");
      }
    }
  }

  /**
   * Makes a call that acts on the settings, and returns its status. If UCX finds them invalid, this
   * throws what {@code failure} makes of the reason.
   */
  static int explain(
      Configuration inForce, IntSupplier call, Function<String, RuntimeException> failure) {
    List<String> errors = new ArrayList<>();
    int status = NativeLog.withholding(errors, call::getAsInt);
    if (UcxStatus.of(status) != UcxStatus.INVALID_PARAMETER) {
      NativeLog.passOn(errors);
      return status;
    }
    List<String> suspects =
        inForce.changed().stream()
            .filter(option -> option.source() != Source.LIBRARY)
            .map(Refusals::quote)
            .toList();
    throw failure.apply(
        "UCX refuses its settings: "
            + (errors.isEmpty() ? "its log says why" : errors.getFirst())
            + ". Those that were changed are "
            + String.join(", ", suspects));
  }

  /** The option, its value, and where the user wrote that. */
  static String quote(Option option) {
    WrittenSetting written =
        option.source() == Source.ENVIRONMENT
            ? UcxLibrary.load().settings().named("UCX_" + option.key())
            : null;
    return Printable.of(
        written == null
            ? option.toString()
            : option.key() + "=" + written.value() + " (from " + written.describe() + ")");
  }
}
