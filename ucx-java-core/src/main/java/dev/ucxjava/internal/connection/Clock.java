package dev.ucxjava.internal.connection;

import java.time.Duration;
import java.util.function.LongSupplier;

/** An engine's time, in nanoseconds since it was made. */
public final class Clock {
  /** A deadline that never comes. */
  public static final long NEVER = Long.MAX_VALUE;

  private final LongSupplier source;
  private final long epoch;
  private long now;

  /** The source is {@link System#nanoTime()}, or a test's own time. */
  public Clock(LongSupplier source) {
    this.source = source;
    this.epoch = source.getAsLong();
  }

  /** The time of the last tick, which costs nothing to ask for. */
  public long now() {
    return now;
  }

  /** The present time, which is too dear for every step of a fast loop. */
  public long read() {
    return source.getAsLong() - epoch;
  }

  public void tick(long reading) {
    now = reading;
  }

  /** The deadline that lies so far ahead. */
  public long after(Duration duration) {
    return read() + duration.toNanos();
  }

  public boolean hasPassed(long deadline) {
    return now >= deadline;
  }
}
