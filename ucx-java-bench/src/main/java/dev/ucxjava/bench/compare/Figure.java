package dev.ucxjava.bench.compare;

import dev.ucxjava.bench.report.Table;
import java.util.List;

/** One contender's result at one size: each round's value, and their median and range. */
record Figure(
    String contender,
    long size,
    String transport,
    double median,
    double min,
    double max,
    List<Double> rounds) {
  static Figure of(String contender, long size, String transport, List<Double> rounds) {
    List<Double> sorted = rounds.stream().sorted().toList();
    double median = (sorted.get((sorted.size() - 1) / 2) + sorted.get(sorted.size() / 2)) / 2;
    return new Figure(
        contender,
        size,
        transport,
        median,
        sorted.getFirst(),
        sorted.getLast(),
        List.copyOf(rounds));
  }

  String range() {
    return Table.rounded(min) + "-" + Table.rounded(max);
  }
}
