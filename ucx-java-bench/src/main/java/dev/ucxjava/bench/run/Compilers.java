package dev.ucxjava.bench.run;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.lang.management.CompilationMXBean;
import java.lang.management.ManagementFactory;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.Stream;

/** This JVM's JIT compilers, which two spinning sides would starve on a small machine. */
final class Compilers {
  private static final long LONGEST_WAIT_NANOS = 1_000_000_000;
  private static final long PAUSE_NANOS = 5_000_000;

  /** A running compiler thread, as the kernel shows its shortened name and its state. */
  private static final String RUNNING = " CompilerThre) R ";

  private Compilers() {}

  /** Waits until they have nothing to do, and returns how long they have worked in all. */
  static long awaitIdle() {
    long deadline = System.nanoTime() + LONGEST_WAIT_NANOS;
    while (anyRunning() && System.nanoTime() - deadline < 0) {
      LockSupport.parkNanos(PAUSE_NANOS);
    }
    CompilationMXBean compilers = ManagementFactory.getCompilationMXBean();
    return compilers == null ? 0 : compilers.getTotalCompilationTime();
  }

  private static boolean anyRunning() {
    try (Stream<Path> threads = Files.list(Path.of("/proc/self/task"))) {
      return threads.anyMatch(Compilers::isRunningCompiler);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  private static boolean isRunningCompiler(Path thread) {
    try {
      return Files.readString(thread.resolve("stat")).contains(RUNNING);
    } catch (IOException ended) {
      return false;
    }
  }
}
