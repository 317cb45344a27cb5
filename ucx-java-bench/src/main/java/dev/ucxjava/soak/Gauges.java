package dev.ucxjava.soak;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import dev.ucxjava.Worker;
import dev.ucxjava.cli.Failure;
import java.io.File;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.lang.management.ManagementFactory;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.LongSupplier;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Prints what this process uses, phase by phase, and judges whether that levels off. */
final class Gauges {
  private static final int MIB_SHIFT = 20;

  /** {@code slack} is what it may gain in the second half of a phase, as pools and the JIT do. */
  record Gauge(String name, long slack, LongSupplier value) {}

  private final List<Gauge> gauges;
  private final Map<String, List<long[]>> phases = new LinkedHashMap<>();

  Gauges(Worker worker) {
    this(
        List.of(
            new Gauge("heap MiB", 4, Gauges::liveHeapMib),
            new Gauge("RSS MiB", 64, () -> status("VmRSS") >> 10),
            new Gauge("descriptors", 8, Gauges::descriptors),
            new Gauge("threads", 8, () -> status("Threads")),
            new Gauge("segments", 8, Gauges::sharedSegments),
            // Traffic goes on during a reading.
            new Gauge("requests", 32, () -> worker.stats().requestsInFlight())));
  }

  Gauges(List<Gauge> gauges) {
    this.gauges = gauges;
    printRow("", gauges.stream().map(Gauge::name));
  }

  void read(String phase, String moment) {
    long[] values = gauges.stream().mapToLong(gauge -> gauge.value().getAsLong()).toArray();
    phases.computeIfAbsent(phase, _ -> new ArrayList<>()).add(values);
    printRow(phase + ", " + moment, Arrays.stream(values).boxed());
  }

  /** Compares the end of each phase with the peak of its first half. */
  void requireLevel() {
    List<String> growing = new ArrayList<>();
    phases.forEach(
        (phase, readings) -> {
          for (int i = 0; i < gauges.size(); i++) {
            int column = i;
            long peak =
                readings.stream()
                    .limit((readings.size() + 1) / 2)
                    .mapToLong(r -> r[column])
                    .max()
                    .orElseThrow();
            long last = readings.getLast()[column];
            if (last > peak + gauges.get(column).slack()) {
              growing.add(
                  "%s from %d to %d (%s)".formatted(gauges.get(column).name(), peak, last, phase));
            }
          }
        });
    if (!growing.isEmpty()) {
      throw Failure.failed("still growing: " + String.join(", ", growing));
    }
  }

  private static void printRow(String title, Stream<?> cells) {
    System.out.println(
        "%-26s".formatted(title) + cells.map("%12s"::formatted).collect(Collectors.joining()));
  }

  private static long liveHeapMib() {
    System.gc();
    return ManagementFactory.getMemoryMXBean().getHeapMemoryUsage().getUsed() >> MIB_SHIFT;
  }

  private static long descriptors() {
    return Objects.requireNonNull(new File("/proc/self/fd").list()).length;
  }

  private static long sharedSegments() {
    return lines("maps").filter(line -> line.contains("/SYSV") || line.contains("ucx_shm")).count();
  }

  private static long status(String field) {
    return lines("status")
        .filter(line -> line.startsWith(field + ":"))
        .mapToLong(line -> Long.parseLong(line.replaceAll("\\D", "")))
        .sum();
  }

  private static Stream<String> lines(String file) {
    try {
      return Files.readAllLines(Path.of("/proc/self", file), ISO_8859_1).stream();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
