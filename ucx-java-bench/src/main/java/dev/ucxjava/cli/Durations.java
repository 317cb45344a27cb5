package dev.ucxjava.cli;

import java.time.Duration;
import java.util.Locale;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import picocli.CommandLine.TypeConversionException;

/** Durations as people type and read them. Every option of type {@link Duration} uses this. */
public final class Durations {
  /** As good as for ever. */
  public static final Duration LONGEST = Duration.ofDays(3650);

  private static final Pattern DURATION = Pattern.compile("(\\d+(?:\\.\\d+)?) *([a-z]*)");
  private static final Map<String, Double> MILLIS_PER_UNIT =
      Map.of("ms", 1.0, "", 1e3, "s", 1e3, "m", 6e4, "min", 6e4, "h", 3.6e6);

  private Durations() {}

  /** Reads {@code 500ms}, {@code 30s}, {@code 10m} or {@code 1h}; a bare number is in seconds. */
  public static Duration parse(String text) {
    Matcher duration = DURATION.matcher(text.strip());
    Double unit = duration.matches() ? MILLIS_PER_UNIT.get(duration.group(2)) : null;
    if (unit == null) {
      throw new TypeConversionException("'" + text + "' is no duration; write 500ms, 30s or 10m");
    }
    long millis = Math.round(Double.parseDouble(duration.group(1)) * unit);
    if (millis < 1 || millis > LONGEST.toMillis()) {
      throw new TypeConversionException("'" + text + "' is not between 1 ms and 10 years");
    }
    return Duration.ofMillis(millis);
  }

  /** A limit, in a form that {@link #parse} reads back. */
  public static String format(Duration limit) {
    return limit.toMillisPart() == 0 ? limit.toSeconds() + "s" : limit.toMillis() + "ms";
  }

  /** A measured time, rounded, such as {@code 0.42 us}. */
  public static String ofNanos(double nanos) {
    if (nanos < 1e6) {
      return String.format(Locale.ROOT, "%.2f us", nanos / 1e3);
    }
    return nanos < 1e9
        ? String.format(Locale.ROOT, "%.1f ms", nanos / 1e6)
        : String.format(Locale.ROOT, "%.1f s", nanos / 1e9);
  }
}
