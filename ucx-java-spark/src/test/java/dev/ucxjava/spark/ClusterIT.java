package dev.ucxjava.spark;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.ucxjava.AddressInUseException;
import dev.ucxjava.Context;
import dev.ucxjava.testing.ChildProcess;
import dev.ucxjava.testing.Waits;
import java.io.IOException;
import java.io.StringWriter;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import org.apache.logging.log4j.LogManager;
import org.apache.logging.log4j.core.Appender;
import org.apache.logging.log4j.core.Logger;
import org.apache.logging.log4j.core.appender.WriterAppender;
import org.apache.spark.SparkConf;
import org.apache.spark.api.java.JavaPairRDD;
import org.apache.spark.api.java.JavaRDD;
import org.apache.spark.api.java.JavaSparkContext;
import org.apache.spark.executor.ShuffleReadMetrics;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.MethodOrderer;
import org.junit.jupiter.api.Nested;
import org.junit.jupiter.api.Order;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInstance;
import org.junit.jupiter.api.TestMethodOrder;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;
import scala.Tuple2;

/** Real Spark, whose executors get the packaged jar as {@code --jars} would give it to them. */
@Timeout(180)
class ClusterIT {
  private static final int MAPS = 8;
  private static final int ORDERS = 200_000;

  /** Each map's output is as much as a task may have in flight, so fetching lasts to the end. */
  private static final int NOISE_VALUES = 64;

  private record Results(
      List<Row> join,
      List<Row> aggregation,
      List<Tuple2<Integer, Integer>> sorted,
      Map<Integer, List<Integer>> groups,
      Map<Integer, Integer> sums,
      long noise) {}

  private static Results stock;

  @BeforeAll
  @Timeout(180)
  static void runOnStockSpark() throws IOException {
    SparkConf conf = LocalCluster.conf().setMaster("local[1]");
    try (SparkSession sql = SparkSession.builder().config(conf).getOrCreate()) {
      JavaRDD<Integer> maps =
          new JavaSparkContext(sql.sparkContext())
              .parallelize(IntStream.range(0, MAPS).boxed().toList(), MAPS);
      stock =
          new Results(
              Jobs.join(sql, ORDERS).collectAsList(),
              Jobs.aggregation(sql).collectAsList(),
              Jobs.sortByKey(maps),
              Jobs.skewedGroupByKey(maps),
              Jobs.reduceByKey(maps),
              Jobs.checksum(Jobs.noise(maps, NOISE_VALUES, 1), Jobs.nothing()));
    }
    assertThat(stock.join().getFirst().getLong(0)).isEqualTo(ORDERS);
  }

  private static SparkConf ucx() {
    return LocalCluster.conf()
        .set("spark.shuffle.manager", "dev.ucxjava.spark.UcxShuffleManager")
        .set("spark.jars", LocalCluster.JAR)
        .set("spark.executor.extraJavaOptions", "-XX:+UseSerialGC -XX:TieredStopAtLevel=1")
        .set("spark.reducer.maxSizeInFlight", "1m")
        .set("spark.shuffle.io.retryWait", "1s");
  }

  private static SparkConf ucxWithASecret() {
    return ucx()
        .set("spark.authenticate", "true")
        .set("spark.authenticate.secret", "of this test alone");
  }

  private static <T> CompletableFuture<T> inBackground(Supplier<T> job) {
    return CompletableFuture.supplyAsync(job, Thread.ofPlatform().daemon()::start);
  }

  @Nested
  class InLocalMode {
    @Test
    void theSameSettingsWork() {
      try (var spark = new JavaSparkContext(ucx().setMaster("local[1]"))) {
        JavaRDD<Integer> maps = spark.parallelize(IntStream.range(0, MAPS).boxed().toList(), MAPS);
        assertThat(Jobs.reduceByKey(maps)).isEqualTo(stock.sums());
      }
    }

    @Test
    void theDriverLogsWhyAnExecutorCannotStart() throws IOException {
      StringWriter logged = new StringWriter();
      Appender appender = WriterAppender.newBuilder().setName("kept").setTarget(logged).build();
      appender.start();
      Logger root = (Logger) LogManager.getRootLogger();
      root.addAppender(appender);
      try (var taken = new ServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
        String port = String.valueOf(taken.getLocalPort());
        SparkConf conf = ucx().set(Settings.PORT, port).set("spark.port.maxRetries", "0");
        try (var _ = new JavaSparkContext(conf.setMaster("local[1]"))) {
          assertThatThrownBy(() -> new UcxShuffleManager(conf, false))
              .isInstanceOf(AddressInUseException.class);
        }
        assertThat(logged.toString())
            .containsPattern("cannot shuffle over UCX: .*AddressInUseException.*" + port);
      } finally {
        root.removeAppender(appender);
      }
    }
  }

  /** One cluster for many checks, as it is slow to start. Those that harm it come last. */
  @TestInstance(TestInstance.Lifecycle.PER_CLASS)
  @TestMethodOrder(MethodOrderer.OrderAnnotation.class)
  abstract static class Session {
    static final int LAST = Integer.MAX_VALUE;

    LocalCluster cluster;

    abstract SparkConf conf();

    @BeforeAll
    @Timeout(180)
    void start() throws IOException {
      cluster = new LocalCluster(conf());
    }

    @AfterAll
    void stop() {
      if (cluster != null) {
        cluster.close();
      }
    }

    /** Runs the job, and checks that all which Spark counts as remote came through UCX. */
    <T> T overUcx(Supplier<T> job) {
      long spark = cluster.taskTotal(ShuffleReadMetrics::remoteBytesRead);
      long fetched = cluster.counter("bytesFetched");
      long received = cluster.counter("ucxBytesReceived");

      T result = job.get();

      long remote = cluster.taskTotal(ShuffleReadMetrics::remoteBytesRead) - spark;
      assertThat(remote).isPositive();
      assertThat(cluster.counter("bytesFetched") - fetched).isEqualTo(remote);
      assertThat(cluster.counter("ucxBytesReceived") - received).isGreaterThan(remote);
      assertThat(cluster.fetchFailures).isEmpty();
      return result;
    }

    JavaPairRDD<Integer, byte[]> noise() {
      return Jobs.noise(cluster.spread(MAPS), NOISE_VALUES, 1);
    }
  }

  @Nested
  class OverSharedMemoryWithASecret extends Session {
    @Override
    SparkConf conf() {
      return ucxWithASecret();
    }

    @Test
    void sqlJoin() {
      assertThat(overUcx(() -> Jobs.join(cluster.sql, ORDERS).collectAsList()))
          .isEqualTo(stock.join());
    }

    @Test
    void aggregationWithAdaptiveExecution() {
      Dataset<Row> query = Jobs.aggregation(cluster.sql);
      assertThat(overUcx(query::collectAsList)).isEqualTo(stock.aggregation());
      assertThat(query.queryExecution().executedPlan().toString())
          .contains("AQEShuffleRead coalesced");
    }

    @Test
    void sortByKey() {
      assertThat(overUcx(() -> Jobs.sortByKey(cluster.spread(MAPS)))).isEqualTo(stock.sorted());
    }

    @Test
    void skewedGroupByKey() {
      assertThat(overUcx(() -> Jobs.skewedGroupByKey(cluster.spread(MAPS))))
          .isEqualTo(stock.groups());
    }

    @Test
    void reduceByKey() {
      assertThat(overUcx(() -> Jobs.reduceByKey(cluster.spread(MAPS)))).isEqualTo(stock.sums());
    }

    @Test
    void sparksMetricsAreFilledIn() {
      long records = cluster.taskTotal(ShuffleReadMetrics::recordsRead);
      long local = cluster.taskTotal(ShuffleReadMetrics::localBlocksFetched);
      long remote = cluster.taskTotal(ShuffleReadMetrics::remoteBlocksFetched);

      assertThat(overUcx(() -> Jobs.checksum(noise(), Jobs.nothing()))).isEqualTo(stock.noise());

      assertThat(cluster.taskTotal(ShuffleReadMetrics::recordsRead))
          .isEqualTo(records + MAPS * NOISE_VALUES);
      assertThat(cluster.taskTotal(ShuffleReadMetrics::localBlocksFetched))
          .isEqualTo(local + MAPS / 2);
      assertThat(cluster.taskTotal(ShuffleReadMetrics::remoteBlocksFetched))
          .isEqualTo(remote + MAPS / 2);
    }

    @Test
    void aRemovedShuffleLeavesNoFileAndNoMapping() {
      JavaPairRDD<Integer, byte[]> noise = noise();
      overUcx(() -> Jobs.checksum(noise, Jobs.nothing()));
      String prefix = "shuffle_" + Jobs.shuffleOf(noise).shuffleId() + "_";
      assertThat(Jobs.blockFiles(cluster.spread(2))).anyMatch(name -> name.startsWith(prefix));

      noise.rdd().cleanShuffleDependencies(true);

      assertThat(Jobs.blockFiles(cluster.spread(2))).noneMatch(name -> name.startsWith(prefix));
      assertThat(Jobs.filesInUse(cluster.spread(2)))
          .anyMatch(file -> file.contains("libucp"))
          .noneMatch(file -> file.contains(prefix));
    }

    @Test
    @Order(LAST - 1)
    void aKilledTaskReleasesItsBlocks(@TempDir Path folder) {
      Path holding = folder.resolve("holding");
      CompletableFuture<Long> job =
          inBackground(
              () -> {
                cluster.spark.setJobGroup("doomed", "holds blocks", true);
                return Jobs.checksum(noise(), Jobs.holdBlocks(holding.toString()));
              });
      Waits.until("the task holds blocks", () -> Files.exists(holding));

      cluster.spark.cancelJobGroup("doomed");

      assertThat(Waits.failureOf(job)).hasMessageContaining("cancelled");
      for (String name : List.of("bytesPooled", "pendingOperations")) {
        Waits.until(name + " is 0", () -> cluster.counter(name) == 0);
      }
    }

    @Test
    @Order(LAST)
    void killingAnExecutorInMidShuffleStillGivesTheRightResult() {
      List<Long> pids = Jobs.pids(cluster.spread(2));

      assertThat(Jobs.checksum(noise(), Jobs.signalTheOther("KILL", pids)))
          .isEqualTo(stock.noise());

      Waits.until("the fetch failure is heard of", () -> !cluster.fetchFailures.isEmpty());
      assertThat(cluster.fetchFailures.peek().message()).contains("the driver has lost executor");
    }
  }

  @Nested
  class OverSocketsWithASecretAndEncryptedBlocks extends Session {
    @Override
    SparkConf conf() {
      return ucxWithASecret()
          .set("spark.executorEnv.UCX_TLS", "self")
          .set("spark.io.encryption.enabled", "true")
          .set("spark.network.maxRemoteBlockSizeFetchToMem", "500k")
          .set("spark.shuffle.io.connectionTimeout", "10s")
          .set("spark.shuffle.io.maxRetries", "0");
    }

    @Test
    void aggregationWithAdaptiveExecution() {
      assertThat(overUcx(() -> Jobs.aggregation(cluster.sql).collectAsList()))
          .isEqualTo(stock.aggregation());
    }

    @Test
    void aWorkerWithoutTheSecretIsTurnedAway() {
      try (Context context = Context.create()) {
        ServerAddress executor =
            Waits.await(new Directory.Client(cluster.spark.env()).find("0")).orElseThrow();
        var connect = context.newWorker().connect(executor.socket());
        assertThat(Waits.failureOf(connect)).hasMessageContaining("demands a secret");
      }
    }

    @Test
    void largeBlocksGoToDisk() {
      assertThat(overUcx(() -> Jobs.checksum(noise(), Jobs.nothing()))).isEqualTo(stock.noise());
      assertThat(cluster.taskTotal(ShuffleReadMetrics::remoteBytesReadToDisk))
          .isGreaterThan((long) MAPS / 2 * NOISE_VALUES * Jobs.VALUE_BYTES);
    }

    @Test
    @Order(LAST)
    void aFrozenExecutorBecomesAFetchFailure() {
      List<Long> pids = Jobs.pids(cluster.spread(2));
      CompletableFuture<Long> job =
          inBackground(() -> Jobs.checksum(noise(), Jobs.signalTheOther("STOP", pids)));
      try {
        Waits.until("the fetch fails", () -> !cluster.fetchFailures.isEmpty());
      } finally {
        pids.forEach(pid -> ChildProcess.command("sh", "-c", "kill -s CONT " + pid).run());
      }

      assertThat(cluster.fetchFailures.peek().message()).contains("cannot fetch from executor");
      assertThat(Waits.await(job)).isEqualTo(stock.noise());
    }
  }
}
