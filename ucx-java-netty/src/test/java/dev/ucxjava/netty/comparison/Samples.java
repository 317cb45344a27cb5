package dev.ucxjava.netty.comparison;

import java.lang.management.ManagementFactory;
import java.util.Arrays;
import java.util.concurrent.TimeUnit;

/**
 * The times of operations that follow each other. They are taken once the JIT compiler has come to
 * rest, as on a small machine it takes a core from the two sides.
 */
final class Samples {
  private static final long LENGTH = TimeUnit.SECONDS.toNanos(1);
  private static final long LONGEST_WARM_UP = TimeUnit.SECONDS.toNanos(20);
  private static final long QUIET_COMPILER_MILLIS = 20;

  /** A compilation is counted only once it ends, and the other side's are not seen at all. */
  private static final int QUIET_PERIODS = 4;

  private final long[] nanos = new long[4 << 20];
  private final long start = System.nanoTime();
  private long last = start;
  private long periodStart = start;
  private long compilerMillis = compilerMillis();
  private int quietPeriods;
  private boolean warm;
  private int count;

  /** Ends an operation, and returns whether another is wanted. */
  boolean next() {
    long now = System.nanoTime();
    boolean periodOver = now - periodStart > LENGTH;
    if (warm) {
      nanos[count++] = now - last;
    }
    last = now;
    if (periodOver) {
      long before = compilerMillis;
      compilerMillis = compilerMillis();
      quietPeriods = compilerMillis - before < QUIET_COMPILER_MILLIS ? quietPeriods + 1 : 0;
      boolean atRest = quietPeriods >= QUIET_PERIODS || now - start > LONGEST_WARM_UP;
      if (warm && atRest) {
        return false;
      }
      warm = atRest;
      count = 0;
      periodStart = now;
    }
    return count < nanos.length;
  }

  String latency() {
    Arrays.sort(nanos, 0, count);
    return "%.2f us median, %.1f us p99"
        .formatted(nanos[count / 2] / 1e3, nanos[count - 1 - count / 100] / 1e3);
  }

  String throughput(long bytesEach) {
    return "%.2f GB/s".formatted((double) bytesEach * count / (last - periodStart));
  }

  private static long compilerMillis() {
    return ManagementFactory.getCompilationMXBean().getTotalCompilationTime();
  }
}
