package dev.ucxjava.internal.connection;

import java.time.Duration;

/** Checks the times and sizes that users set, and caps them so that no sum of them overflows. */
public final class Bounds {
  /** A century is as good as for ever, and its nanoseconds fit a long. */
  private static final Duration LONGEST = Duration.ofDays(36_500);

  private static final long LARGEST = 1L << 50;

  private Bounds() {}

  public static Duration timeout(String name, Duration duration) {
    Duration capped = positive(name, duration);
    if (capped.toMillis() < 1) {
      throw new IllegalArgumentException(name + " must be at least 1 ms, but is " + duration);
    }
    return capped;
  }

  public static Duration positive(String name, Duration duration) {
    if (!duration.isPositive()) {
      throw new IllegalArgumentException(name + " must be positive, but is " + duration);
    }
    return duration.compareTo(LONGEST) > 0 ? LONGEST : duration;
  }

  public static long size(String name, long bytes) {
    if (bytes < 1) {
      throw new IllegalArgumentException(name + " must be positive, but is " + bytes);
    }
    return Math.min(bytes, LARGEST);
  }
}
