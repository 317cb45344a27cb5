package dev.ucxjava.bench.compare;

import dev.ucxjava.bench.run.Sample;
import dev.ucxjava.cli.Child;
import dev.ucxjava.cli.Failure;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.OptionalLong;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Watches the processor time of an {@link IdlePair}. A round covers all the time since the one
 * before, so those of a row's contenders overlap. Its sample is the nanoseconds used in a second.
 */
final class IdleEntrant implements Entrant {
  /** Makes a second of the default turn, as the library's timers are slow. */
  private static final int TURNS_IN_A_ROUND = 33;

  private final Stage stage;
  private @Nullable Child pair;
  private String transport = "";
  private Map<Path, Long> nanosByThread = Map.of();
  private long since;
  private boolean warm;

  IdleEntrant(Stage stage) {
    this.stage = stage;
  }

  @Override
  public void prepare(long size) {
    close();
    pair = Child.start(stage.program(IdlePair.class, List.of(String.valueOf(size))));
    transport = pair.awaitLine(IdlePair.IDLE_ON, stage.timeout());
    since = System.nanoTime();
    warm = false;
  }

  @Override
  public Sample round() {
    if (!warm) {
      // The timers' code runs so seldom that the JIT compilers work on it for ten seconds or so.
      var _ = watchFor(stage.warmUpLimit());
      warm = true;
    }
    return watchFor(stage.roundTime().multipliedBy(TURNS_IN_A_ROUND));
  }

  @Override
  public String transport() {
    return transport;
  }

  @Override
  public void close() {
    if (pair != null) {
      pair.close();
    }
  }

  /** The length counts from the last look. */
  private Sample watchFor(Duration length) {
    Child watched = Objects.requireNonNull(pair);
    if (watched.awaitExit(length.minusNanos(System.nanoTime() - since)).isPresent()) {
      throw Failure.failed(watched + " has ended");
    }
    Map<Path, Long> before = nanosByThread;
    long start = since;
    nanosByThread = nanosByThread(watched);
    since = System.nanoTime();
    // By thread, as one that ends takes its total with it.
    long used =
        nanosByThread.entrySet().stream()
            .mapToLong(thread -> thread.getValue() - before.getOrDefault(thread.getKey(), 0L))
            .sum();
    return new Sample(1e9 * used / (since - start), 0);
  }

  /** From the scheduler: a process's own total counts in steps of 10 ms. */
  private static Map<Path, Long> nanosByThread(Child process) {
    Map<Path, Long> nanos = new HashMap<>();
    try (Stream<Path> threads = Files.list(Path.of("/proc/" + process.pid(), "task"))) {
      for (Path thread : threads.toList()) {
        nanosOf(thread).ifPresent(total -> nanos.put(thread, total));
      }
    } catch (IOException e) {
      throw Failure.failed("cannot list the threads of " + process + ": " + e);
    }
    if (nanos.values().stream().allMatch(total -> total == 0)) {
      throw Failure.failed("this kernel keeps no times in /proc/PID/task/TID/schedstat");
    }
    return nanos;
  }

  private static OptionalLong nanosOf(Path thread) {
    try {
      String times = Files.readString(thread.resolve("schedstat"));
      return OptionalLong.of(Long.parseLong(times.split(" ", 2)[0]));
    } catch (IOException ended) {
      return OptionalLong.empty();
    }
  }
}
