package dev.ucxjava.soak;

import dev.ucxjava.Worker;
import java.time.Duration;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Random;

/**
 * Traffic with two peers over shared memory, one over its socket and one over UCX's TCP, and a
 * fault every few seconds.
 */
final class Storm {
  private static final int READINGS = 10;

  private final Worker worker;
  private final Worker tcpWorker;

  private final Random random;
  private final Gauges gauges;
  private final Echoes echoes;
  private final Map<Fault, List<Duration>> reactions = new EnumMap<>(Fault.class);

  Storm(Worker worker, Worker tcpWorker, Random random, Gauges gauges) {
    this.worker = worker;
    this.tcpWorker = tcpWorker;

    this.random = random;
    this.gauges = gauges;
    this.echoes = new Echoes(random);
  }

  /** Runs for that long, and returns a summary. */
  String blow(Duration duration, Duration faultEvery) throws InterruptedException {
    try (Lane first = new Lane(worker, "all", echoes, random);
        Lane second = new Lane(worker, "all", echoes, random);
        Lane socket = new Lane(worker, "self", echoes, random);
        Lane tcp = new Lane(tcpWorker, "tcp", echoes, random)) {
      List<Lane> lanes = List.of(first, second, socket, tcp);
      long start = System.nanoTime();
      for (int reading = 1; reading <= READINGS; ) {
        Thread.sleep(faultEvery);
        lanes.forEach(Lane::requireRunning);
        Duration elapsed = Duration.ofNanos(System.nanoTime() - start);
        if (elapsed.compareTo(duration.dividedBy(READINGS).multipliedBy(reading)) >= 0) {
          gauges.read("faults", "after " + elapsed.toSeconds() + " s");
          reading++;
          continue;
        }
        List<Fault> faults = List.of(Fault.values());
        Fault fault = faults.get(random.nextInt(faults.size()));
        Lane victim = lanes.get(random.nextInt(lanes.size()));
        reactions.computeIfAbsent(fault, _ -> new ArrayList<>()).add(victim.suffer(fault));
      }
      return summary(lanes);
    }
  }

  private String summary(List<Lane> lanes) {
    StringBuilder summary = new StringBuilder(echoes.toString());
    summary.append("\npeers over ").append(lanes.stream().map(Lane::transports).toList());
    reactions.forEach((fault, times) -> summary.append('\n').append(describe(fault, times)));
    return summary.toString();
  }

  private static String describe(Fault fault, List<Duration> times) {
    String count = fault.name().toLowerCase(Locale.ROOT).replace('_', ' ') + ": " + times.size();
    if (fault == Fault.SHORT_FREEZE) {
      return count + ", nothing failed";
    }
    List<Duration> sorted = times.stream().sorted().toList();
    return "%s, operations ended after %d ms (median), %d ms at most"
        .formatted(count, sorted.get(sorted.size() / 2).toMillis(), sorted.getLast().toMillis());
  }
}
