package dev.ucxjava.spark;

import dev.ucxjava.testing.Waits;
import java.io.File;
import java.io.IOException;
import java.net.URISyntaxException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.TimeoutException;
import java.util.function.ToLongFunction;
import org.apache.commons.io.FileUtils;
import org.apache.spark.FetchFailed;
import org.apache.spark.SparkConf;
import org.apache.spark.api.java.JavaRDD;
import org.apache.spark.api.java.JavaSparkContext;
import org.apache.spark.executor.ShuffleReadMetrics;
import org.apache.spark.scheduler.SparkListener;
import org.apache.spark.scheduler.SparkListenerTaskEnd;
import org.apache.spark.sql.SparkSession;
import scala.Tuple2;
import scala.collection.immutable.Seq;
import scala.jdk.javaapi.CollectionConverters;
import scala.reflect.ClassTag;

/** Spark with two executor processes on loopback, between which blocks have to travel. */
final class LocalCluster implements AutoCloseable {
  static final String JAR = System.getProperty("ucxjava.test.sparkJar");

  private static final String LOOPBACK = "127.0.0.1";

  final SparkSession sql;
  final JavaSparkContext spark;
  final Queue<FetchFailed> fetchFailures = new ConcurrentLinkedQueue<>();

  private final Queue<ShuffleReadMetrics> reads = new ConcurrentLinkedQueue<>();

  LocalCluster(SparkConf conf) throws IOException {
    installSpark();
    sql = SparkSession.builder().config(conf).getOrCreate();
    spark = new JavaSparkContext(sql.sparkContext());
    spark.sc().addSparkListener(new Recorder());
    try {
      // Each wait is bounded, and a busy machine may need both.
      Waits.until("an executor has joined", () -> executors().size() >= 1);
      Waits.until("both executors have joined", () -> executors().size() == 2);
    } catch (AssertionError e) {
      close();
      throw e;
    }
  }

  /** The settings for stock Spark. */
  static SparkConf conf() {
    // The master and the workers take their address from nowhere else.
    if (!LOOPBACK.equals(System.getenv("SPARK_LOCAL_IP"))) {
      throw new IllegalStateException("set SPARK_LOCAL_IP=" + LOOPBACK + ", as the build does");
    }
    return new SparkConf()
        .setMaster("local-cluster[2,1,1024]")
        .setAppName("ucx-java-spark")
        .set("spark.ui.enabled", "false")
        .set("spark.master.rest.enabled", "false")
        .set("spark.driver.host", LOOPBACK)
        .set("spark.driver.bindAddress", LOOPBACK)
        .set("spark.shuffle.readHostLocalDisk", "false")
        .set("spark.executor.extraClassPath", testClasses())
        // Tasks go where spread() puts them, and otherwise anywhere.
        .set("spark.locality.wait", "0")
        .set("spark.locality.wait.process", "60s")
        .set("spark.shuffle.reduceLocality.enabled", "false");
  }

  /** The numbers from 0, each in a partition of its own, and on the executors in turn. */
  JavaRDD<Integer> spread(int count) {
    List<String> executors = executors();
    List<Tuple2<Integer, Seq<String>>> placed = new ArrayList<>();
    for (int i = 0; i < count; i++) {
      String executor = "executor_" + LOOPBACK + "_" + executors.get(i % executors.size());
      placed.add(new Tuple2<>(i, seq(List.of(executor))));
    }
    ClassTag<Integer> integers = ClassTag.apply(Integer.class);
    return spark.sc().makeRDD(seq(placed), integers).toJavaRDD();
  }

  /** The sum of one of the executors' {@link TransferMetrics}. */
  long counter(String name) {
    List<Map<String, Long>> metrics = Jobs.transferMetrics(spread(2));
    return metrics.stream().mapToLong(executor -> executor.get(name)).sum();
  }

  /** The sum of one of Spark's own metrics over all tasks so far. */
  long taskTotal(ToLongFunction<ShuffleReadMetrics> metric) {
    try {
      spark.sc().listenerBus().waitUntilEmpty(40_000);
    } catch (TimeoutException e) {
      throw new AssertionError(e);
    }
    return reads.stream().mapToLong(metric).sum();
  }

  @Override
  public void close() {
    sql.stop();
  }

  private List<String> executors() {
    return CollectionConverters.asJava(spark.sc().getExecutorIds());
  }

  private static <T> Seq<T> seq(Collection<T> items) {
    return CollectionConverters.asScala(items).toSeq();
  }

  /** Lays out a distribution, from the class path less everything of this project's. */
  private static void installSpark() throws IOException {
    Path jars = Path.of(System.getenv("SPARK_HOME"), "jars");
    FileUtils.deleteDirectory(jars.toFile());
    Files.createDirectories(jars);
    int number = 0;
    for (String entry : System.getProperty("java.class.path").split(File.pathSeparator)) {
      Path jar = Path.of(entry).toAbsolutePath();
      String name = jar.getFileName().toString();
      if (name.endsWith(".jar") && !name.startsWith("ucx-java")) {
        Files.createSymbolicLink(jars.resolve(number++ + "-" + name), jar);
      }
    }
  }

  private static String testClasses() {
    try {
      return Path.of(Jobs.class.getProtectionDomain().getCodeSource().getLocation().toURI())
          .toString();
    } catch (URISyntaxException e) {
      throw new AssertionError(e);
    }
  }

  private final class Recorder extends SparkListener {
    @Override
    public void onTaskEnd(SparkListenerTaskEnd end) {
      if (end.reason() instanceof FetchFailed failure) {
        fetchFailures.add(failure);
      }
      if (end.taskMetrics() != null) {
        reads.add(end.taskMetrics().shuffleReadMetrics());
      }
    }
  }
}
