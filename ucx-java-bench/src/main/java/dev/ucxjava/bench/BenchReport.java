package dev.ucxjava.bench;

import static dev.ucxjava.bench.report.Table.rounded;

import dev.ucxjava.bench.report.Format;
import dev.ucxjava.bench.report.Machine;
import dev.ucxjava.bench.report.Table;
import dev.ucxjava.cli.Sizes;
import java.util.List;
import java.util.Map;

/**
 * What {@code bench} found.
 *
 * @param options those that shape the figures, by name
 */
record BenchReport(Machine machine, Map<String, String> options, List<Result> results)
    implements Format.Report {
  /** The figures of one size. Latencies are of one message, in microseconds. */
  record Result(
      long size,
      String transport,
      long iterations,
      double meanUs,
      double p50Us,
      double p99Us,
      double p999Us,
      double bytesPerSecond,
      double messagesPerSecond) {}

  @Override
  public String text() {
    Table table =
        new Table(
            "Size",
            "Transport",
            "Iterations",
            "Mean us",
            "p50 us",
            "p99 us",
            "p99.9 us",
            "Bandwidth",
            "Messages/s");
    for (Result r : results) {
      table.add(
          Sizes.format(r.size),
          r.transport,
          r.iterations,
          rounded(r.meanUs),
          rounded(r.p50Us),
          rounded(r.p99Us),
          rounded(r.p999Us),
          Sizes.rate(r.bytesPerSecond),
          rounded(r.messagesPerSecond));
    }
    return machine + "\n" + options + "\n\n" + table.markdown();
  }

  @Override
  public Table figures() {
    Table table =
        new Table(
            "size,transport,iterations,mean_us,p50_us,p99_us,p999_us,bytes_per_second,messages_per_second"
                .split(","));
    for (Result r : results) {
      table.add(
          r.size,
          r.transport,
          r.iterations,
          r.meanUs,
          r.p50Us,
          r.p99Us,
          r.p999Us,
          r.bytesPerSecond,
          r.messagesPerSecond);
    }
    return table;
  }
}
