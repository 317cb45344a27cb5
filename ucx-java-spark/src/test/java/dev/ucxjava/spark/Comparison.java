package dev.ucxjava.spark;

import dev.ucxjava.testing.ChildProcess;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Locale;
import org.apache.spark.launcher.JavaModuleOptions;

/**
 * Runs a {@link Trial} with each shuffle, in a JVM of its own, and prints them side by side. They
 * take turns at every job, because a machine's speed drifts.
 */
final class Comparison {
  private static final String UCX = UcxShuffleManager.class.getName();
  private static final List<String> ROWS =
      List.of(Trial.JOIN, Trial.WHOLE, Trial.REDUCE, Trial.WAIT, Trial.FETCH);

  private static final List<String> ROUND =
      List.of(Trial.JOIN, Trial.WHOLE, Trial.REDUCE, Trial.FETCH, Trial.FETCH, Trial.FETCH);
  private static final int ROUNDS = 3;
  private static final Duration JOB_LIMIT = Duration.ofHours(1);

  private static final class Column implements AutoCloseable {
    final String title;

    private final ChildProcess trial;
    private int warmUpOutput;

    Column(String title, String manager, String transports, String mebibytes) {
      this.title = title;
      trial =
          ChildProcess.java(Trial.class, manager, mebibytes)
              .withoutJvmOption("-XX:TieredStopAtLevel")
              .jvmOptions(JavaModuleOptions.defaultModuleOptions().split(" "))
              .env("UCX_TLS", transports)
              .env("SPARK_HOME", System.getenv("SPARK_HOME") + "-" + title.replace(' ', '-'))
              .start();
    }

    void run(String job) {
      trial.writeLine(job);
      System.err.println("  " + title + ": " + trial.awaitLine("time", JOB_LIMIT));
      trial.awaitLine(Trial.READY, JOB_LIMIT);
    }

    void warmUp() {
      trial.awaitLine(Trial.READY, JOB_LIMIT);
      ROUND.forEach(this::run);
      warmUpOutput = trial.stdout().length();
    }

    /** Lets Spark delete its files. */
    @Override
    public void close() {
      try (trial) {
        trial.closeInput();
        trial.awaitExit();
      }
    }

    List<Long> sorted(String kind, String name) {
      String prefix = kind + "\t" + name + "\t";
      return trial
          .stdout()
          .substring(warmUpOutput)
          .lines()
          .filter(line -> line.startsWith(prefix))
          .map(line -> Long.valueOf(line.substring(prefix.length())))
          .sorted()
          .toList();
    }

    long median(String name) {
      List<Long> times = sorted("time", name);
      return times.get(times.size() / 2);
    }
  }

  private Comparison() {}

  static void main(String[] arguments) {
    String mebibytes = arguments.length == 0 ? "1024" : arguments[0];
    if (arguments.length > 1 || !mebibytes.matches("[1-9][0-9]{1,5}")) {
      System.err.println("usage: compare [MEBIBYTES], from 10 to 999999; the default is 1024");
      System.exit(2);
    }
    try (Column spark = new Column("Spark", "sort", "all", mebibytes);
        Column shared = new Column("UCX", UCX, "all", mebibytes);
        Column socket = new Column("UCX on its socket", UCX, "self", mebibytes)) {
      List<Column> columns = List.of(spark, shared, socket);
      System.err.println("Warming up");
      columns.forEach(Column::warmUp);
      measure(columns);
      print(columns, spark);
    }
  }

  private static void measure(List<Column> columns) {
    List<Column> order = new ArrayList<>(columns);
    for (int round = 1; round <= ROUNDS; round++) {
      System.err.println("Round " + round + " of " + ROUNDS);
      ROUND.forEach(job -> order.forEach(column -> column.run(job)));
      Collections.rotate(order, 1);
    }
  }

  private static void print(List<Column> columns, Column spark) {
    System.out.printf("%-38s", "median (lowest-highest), speed-up");
    columns.forEach(column -> System.out.printf("%28s", column.title));
    System.out.println();
    for (String name : ROWS) {
      System.out.printf("%-38s", name);
      for (Column column : columns) {
        if (!column.sorted("result", name).equals(spark.sorted("result", name))) {
          throw new AssertionError(column.title + " and Spark differ in the result of " + name);
        }
        System.out.printf("%28s", cell(column, name, spark.median(name)));
      }
      System.out.println();
    }
    long remoteBytes = spark.sorted("result", Trial.FETCH).getFirst();
    System.out.println("All results agree. Remote blocks: " + (remoteBytes >> 20) + " MiB.");
  }

  private static String cell(Column column, String name, long baseline) {
    List<Long> times = column.sorted("time", name);
    long median = column.median(name);
    double speedUp = (double) Math.max(1, baseline) / Math.max(1, median);
    return String.format(
        Locale.ROOT, "%d (%d-%d) %5.2fx", median, times.getFirst(), times.getLast(), speedUp);
  }
}
