package dev.ucxjava.spark;

import dev.ucxjava.testing.ChildProcess;
import java.time.Duration;
import java.util.List;
import java.util.Locale;
import org.apache.spark.launcher.JavaModuleOptions;

/** Runs a {@link Trial} with each shuffle, in a JVM of its own, and prints them side by side. */
final class Comparison {
  private static final String UCX = UcxShuffleManager.class.getName();
  private static final List<String> ROWS =
      List.of(Trial.JOIN, Trial.WHOLE, Trial.REDUCE, Trial.WAIT, Trial.FETCH);

  private record Column(String title, List<String> lines) {
    List<Long> sorted(String kind, String name) {
      String prefix = kind + "\t" + name + "\t";
      return lines.stream()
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
    String mebibytes = arguments.length == 0 ? "2048" : arguments[0];
    if (arguments.length > 1 || !mebibytes.matches("[1-9][0-9]{1,5}")) {
      System.err.println("usage: compare [MEBIBYTES], from 10 to 999999; the default is 2048");
      System.exit(2);
    }
    Column spark = run("Spark", "sort", "all", mebibytes);
    List<Column> columns =
        List.of(
            spark,
            run("UCX", UCX, "all", mebibytes),
            run("UCX on its socket", UCX, "self", mebibytes));

    System.out.printf("%-38s", "median (lowest-highest), speed-up");
    columns.forEach(column -> System.out.printf("%28s", column.title()));
    System.out.println();
    for (String name : ROWS) {
      System.out.printf("%-38s", name);
      for (Column column : columns) {
        if (!column.sorted("result", name).equals(spark.sorted("result", name))) {
          throw new AssertionError(column.title() + " and Spark differ in the result of " + name);
        }
        System.out.printf("%28s", cell(column, name, spark.median(name)));
      }
      System.out.println();
    }
    long remoteBytes = spark.sorted("result", Trial.FETCH).getFirst();
    System.out.println("All results agree. Remote blocks: " + (remoteBytes >> 20) + " MiB.");
  }

  private static Column run(String title, String manager, String transports, String mebibytes) {
    System.err.println("Running " + title);
    try (ChildProcess trial =
        ChildProcess.java(Trial.class, manager, mebibytes)
            .withoutJvmOption("-XX:TieredStopAtLevel")
            .jvmOptions(JavaModuleOptions.defaultModuleOptions().split(" "))
            .env("UCX_TLS", transports)
            .start()) {
      Column column = new Column(title, trial.awaitSuccess(Duration.ofHours(1)).lines().toList());
      ROWS.forEach(name -> System.err.println("  " + name + ": " + column.sorted("time", name)));
      return column;
    }
  }

  private static String cell(Column column, String name, long baseline) {
    List<Long> times = column.sorted("time", name);
    long median = column.median(name);
    double speedUp = (double) Math.max(1, baseline) / Math.max(1, median);
    return String.format(
        Locale.ROOT, "%d (%d-%d) %5.2fx", median, times.getFirst(), times.getLast(), speedUp);
  }
}
