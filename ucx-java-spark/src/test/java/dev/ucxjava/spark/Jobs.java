package dev.ucxjava.spark;

import com.codahale.metrics.MetricRegistry;
import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.SplittableRandom;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.spark.HashPartitioner;
import org.apache.spark.ShuffleDependency;
import org.apache.spark.SparkEnv;
import org.apache.spark.TaskContext;
import org.apache.spark.api.java.JavaPairRDD;
import org.apache.spark.api.java.JavaRDD;
import org.apache.spark.api.java.function.VoidFunction;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import scala.Tuple2;
import scala.jdk.javaapi.CollectionConverters;

/** The jobs that tests run. Executors load this class, so it uses nothing of the product's. */
final class Jobs {
  static final int VALUE_BYTES = 16 << 10;

  private Jobs() {}

  /** Joins orders to a quarter as many customers, with both sides shuffled. */
  static Dataset<Row> join(SparkSession sql, long orders) {
    return sql.sql(
        """
        SELECT /*+ MERGE(o) */ count(*), bit_xor(xxhash64(o.id, c.name))
        FROM (SELECT id, pmod(xxhash64(id), %2$d) AS customer FROM range(0, %1$d, 1, 8)) o
        JOIN (SELECT id, md5(string(id)) AS name FROM range(0, %2$d, 1, 8)) c ON o.customer = c.id
        """
            .formatted(orders, orders / 4));
  }

  static Dataset<Row> aggregation(SparkSession sql) {
    return sql.sql(
        """
        SELECT id % 997 AS k, sum(id), count(DISTINCT id % 13), max(string(id))
        FROM range(0, 100000, 1, 8) GROUP BY k ORDER BY k
        """);
  }

  /** The keys are distinct, so there is one right order. */
  static List<Tuple2<Integer, Integer>> sortByKey(JavaRDD<Integer> maps) {
    return numbers(maps)
        .mapToPair(n -> new Tuple2<>(n * 0x9e3779b9, n))
        .sortByKey(true, 4)
        .collect();
  }

  /** Nine values in ten have one key, and most partitions get none at all. */
  static Map<Integer, List<Integer>> skewedGroupByKey(JavaRDD<Integer> maps) {
    return new HashMap<>(
        numbers(maps)
            .mapToPair(n -> new Tuple2<>(n % 10 == 0 ? n % 3 + 1 : 0, n))
            .groupByKey(8)
            .mapValues(Jobs::sorted)
            .collectAsMap());
  }

  /** Combines on the map side too. */
  static Map<Integer, Integer> reduceByKey(JavaRDD<Integer> maps) {
    return new HashMap<>(
        numbers(maps)
            .mapToPair(n -> new Tuple2<>(n % 100, n))
            .reduceByKey(Integer::sum, 4)
            .collectAsMap());
  }

  /** A shuffle of values that do not compress, dealt evenly to the reducers. */
  static JavaPairRDD<Integer, byte[]> noise(JavaRDD<Integer> maps, int valuesEach, int reducers) {
    return maps.flatMapToPair(
            map -> {
              SplittableRandom random = new SplittableRandom(map);
              return IntStream.range(0, valuesEach)
                  .mapToObj(
                      key -> {
                        byte[] value = new byte[VALUE_BYTES];
                        random.nextBytes(value);
                        return new Tuple2<>(key, value);
                      })
                  .iterator();
            })
        .partitionBy(new HashPartitioner(reducers));
  }

  /** A checksum of all values. Each task runs {@code afterFirst} once it has read a record. */
  static long checksum(JavaPairRDD<Integer, byte[]> noise, VoidFunction<TaskContext> afterFirst) {
    return noise
        .mapPartitions(
            (Iterator<Tuple2<Integer, byte[]>> records) -> {
              long sum = Arrays.hashCode(records.next()._2());
              afterFirst.call(TaskContext.get());
              while (records.hasNext()) {
                sum += Arrays.hashCode(records.next()._2());
              }
              return List.of(sum).iterator();
            })
        .reduce(Long::sum);
  }

  @SuppressWarnings("unchecked")
  static ShuffleDependency<Object, Object, Object> shuffleOf(JavaPairRDD<?, ?> shuffled) {
    return (ShuffleDependency<Object, Object, Object>) shuffled.rdd().dependencies().head();
  }

  static VoidFunction<TaskContext> nothing() {
    return _ -> {};
  }

  /** On the stage's first attempt, sends the signal to whichever executor is not the task's own. */
  static VoidFunction<TaskContext> signalTheOther(String signal, List<Long> executors) {
    List<Long> pids = new ArrayList<>(executors);
    return task -> {
      if (task.stageAttemptNumber() == 0 && task.attemptNumber() == 0) {
        long other = pids.get(1 - pids.indexOf(ProcessHandle.current().pid()));
        new ProcessBuilder("sh", "-c", "kill -s " + signal + " " + other).start().waitFor();
      }
    };
  }

  /** Once the task holds fetched blocks, creates the file and waits to be killed. */
  static VoidFunction<TaskContext> holdBlocks(String file) {
    return task -> {
      for (int i = 0; i < 6000; i++) {
        if (transferMetrics(task).get("bytesPooled") > 0) {
          Files.writeString(Path.of(file), "");
        }
        Thread.sleep(10);
      }
    };
  }

  static List<Long> pids(JavaRDD<Integer> executors) {
    return executors.map(_ -> ProcessHandle.current().pid()).collect();
  }

  static List<Map<String, Long>> transferMetrics(JavaRDD<Integer> executors) {
    return executors.map(_ -> transferMetrics(TaskContext.get())).collect();
  }

  static List<String> blockFiles(JavaRDD<Integer> executors) {
    return executors
        .flatMap(
            _ ->
                CollectionConverters.asJava(
                    SparkEnv.get().blockManager().diskBlockManager().getAllFiles().iterator()))
        .map(File::getName)
        .collect();
  }

  static List<String> filesInUse(JavaRDD<Integer> executors) {
    return executors.flatMap(_ -> filesInUse().iterator()).collect();
  }

  /** What this process has mapped or open. */
  static List<String> filesInUse() throws IOException {
    List<String> files = new ArrayList<>(Files.readAllLines(Path.of("/proc/self/maps")));
    try (Stream<Path> descriptors = Files.list(Path.of("/proc/self/fd"))) {
      for (Path descriptor : descriptors.toList()) {
        try {
          files.add(Files.readSymbolicLink(descriptor).toString());
        } catch (NoSuchFileException ignored) {
          // It was closed meanwhile.
        }
      }
    }
    return files;
  }

  private static Map<String, Long> transferMetrics(TaskContext task) {
    MetricRegistry registry = task.getMetricsSources("UcxShuffle").head().metricRegistry();
    Map<String, Long> values = new HashMap<>();
    registry.getCounters().forEach((name, counter) -> values.put(name, counter.getCount()));
    registry.getGauges().forEach((name, gauge) -> values.put(name, (Long) gauge.getValue()));
    return values;
  }

  private static JavaRDD<Integer> numbers(JavaRDD<Integer> maps) {
    return maps.flatMap(map -> IntStream.range(map * 10_000, (map + 1) * 10_000).iterator());
  }

  private static List<Integer> sorted(Iterable<Integer> values) {
    List<Integer> list = new ArrayList<>();
    values.forEach(list::add);
    list.sort(null);
    return list;
  }
}
