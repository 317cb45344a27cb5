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
import java.util.Set;
import java.util.function.Function;
import java.util.function.IntSupplier;

/** Names the setting behind a failure, of which UCX's status says only "invalid parameter". */
final class Refusals {
  /** With 0 for one of these UCX crashes, crawls, never connects, or fails and names no option. */
  private static final Set<String> NEVER_ZERO =
      Set.of(
          "KEEPALIVE_INTERVAL",
          "KEEPALIVE_NUM_EPS",
          "RECOVERY_RETRIES",
          "MIN_RNDV_CHUNK_SIZE",
          "MIN_RMA_CHUNK_SIZE",
          "DYNAMIC_TL_SWITCH_INTERVAL",
          "NUM_PPN",
          "LISTENER_BACKLOG",
          "MAX_COMPONENT_MDS",
          "SYSV_SEG_SIZE",
          "POSIX_SEG_SIZE",
          "SYSV_FIFO_ELEM_SIZE",
          "POSIX_FIFO_ELEM_SIZE",
          "TCP_RCVBUF",
          "TCP_SNDBUF",
          "TCP_MAX_POLL",
          "TCP_MAX_CONN_RETRIES",
          "TCP_KEEPCNT",
          "TCP_SYN_CNT",
          "TCP_CM_SYN_CNT",
          "TCP_CM_PRIV_DATA_LEN",
          "TCP_TX_MAX_BUFS",
          "TCP_TX_BUFS_GROW",
          "TCP_TX_MAX_CHUNK_SIZE");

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
    List<String> suspects = new ArrayList<>();
    for (Option option : inForce.changed()) {
      if (option.source() == Source.CODE) {
        suspects.add(option.toString());
      }
    }
    for (WrittenSetting setting : UcxLibrary.load().settings().all()) {
      suspects.add(setting.name() + "=" + setting.value());
    }
    String reason = errors.isEmpty() ? "its log says why" : errors.getFirst();
    throw failure.apply(
        Printable.of("UCX refuses its settings (" + reason + "); check " + suspects));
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
