package dev.ucxjava.spark;

import java.io.File;
import java.io.IOException;
import java.util.function.LongSupplier;
import org.apache.spark.ShuffleDependency;
import org.apache.spark.SparkConf;
import org.apache.spark.SparkEnv;
import org.apache.spark.TaskContext;
import org.apache.spark.api.java.JavaPairRDD;
import org.apache.spark.executor.ShuffleReadMetrics;
import org.apache.spark.executor.TempShuffleReadMetrics;
import org.apache.spark.network.shuffle.BlockStoreClient;

/** One column of the {@link Comparison}: a cluster with one shuffle, and the jobs on it. */
final class Trial {
  static final String JOIN = "join, whole job (ms)";
  static final String WHOLE = "fetch-heavy, whole job (ms)";
  static final String REDUCE = "fetch-heavy, reduce stage (ms)";
  static final String WAIT = "fetch-heavy, tasks' fetch wait (ms)";
  static final String FETCH = "its remote blocks, fetched only (ms)";

  static final String READY = "ready";

  private static final int TASKS = 16;
  private static final int ORDERS_PER_MEBIBYTE = 2000;

  private final LocalCluster cluster;
  private final int mebibytes;
  private JavaPairRDD<Integer, byte[]> noise;

  private Trial(LocalCluster cluster, int mebibytes) {
    this.cluster = cluster;
    this.mebibytes = mebibytes;
  }

  /**
   * Takes the manager and the size. It runs each job that standard input names, and prints a line
   * for each measurement and each result, and then {@link #READY}.
   */
  static void main(String[] arguments) throws IOException {
    SparkConf conf = LocalCluster.conf();
    String classPath = "spark.executor.extraClassPath";
    conf.set(classPath, conf.get(classPath) + File.pathSeparator + LocalCluster.JAR)
        .set("spark.shuffle.manager", arguments[0])
        .set("spark.serializer", "org.apache.spark.serializer.KryoSerializer")
        .set("spark.sql.shuffle.partitions", String.valueOf(TASKS));
    try (LocalCluster cluster = new LocalCluster(conf)) {
      Trial trial = new Trial(cluster, Integer.parseInt(arguments[1]));
      System.out.println(READY);
      for (String job = IO.readln(); job != null; job = IO.readln()) {
        trial.run(job);
        System.out.println(READY);
      }
    }
  }

  private void run(String job) {
    switch (job) {
      case JOIN -> join();
      case WHOLE -> shuffle();
      case REDUCE -> reduce();
      case FETCH -> fetch();
      default -> throw new IllegalArgumentException(job);
    }
  }

  private void join() {
    long orders = (long) mebibytes * ORDERS_PER_MEBIBYTE;
    time(JOIN, () -> Jobs.join(cluster.sql, orders).head().getLong(1));
  }

  private void shuffle() {
    if (noise != null) {
      noise.rdd().cleanShuffleDependencies(true);
    }
    int values = (int) (((long) mebibytes << 20) / TASKS / Jobs.VALUE_BYTES);
    noise = Jobs.noise(cluster.spread(TASKS), values, TASKS);
    time(WHOLE, () -> Jobs.checksum(noise, Jobs.nothing()));
  }

  /** The map output of the last shuffle is still there, so only the reduce stage runs. */
  private void reduce() {
    long waited = cluster.taskTotal(ShuffleReadMetrics::fetchWaitTime);
    time(REDUCE, () -> Jobs.checksum(noise, Jobs.nothing()));
    report(WAIT, cluster.taskTotal(ShuffleReadMetrics::fetchWaitTime) - waited);
  }

  private void fetch() {
    ShuffleDependency<Object, Object, Object> shuffle = Jobs.shuffleOf(noise);
    time(FETCH, () -> cluster.spread(2).map(half -> fetchOnly(shuffle, half)).reduce(Long::sum));
  }

  /** Takes half of the partitions from Spark's fetcher unread, and returns the remote bytes. */
  @SuppressWarnings("deprecation") // Its successor is not in Spark 4.2.
  private static long fetchOnly(ShuffleDependency<Object, Object, Object> shuffle, int half)
      throws IOException {
    SparkEnv env = SparkEnv.get();
    TaskContext task = TaskContext.get();
    BlockStoreClient client =
        env.shuffleManager() instanceof UcxShuffleManager ucx
            ? ucx.fetcherFor(task)
            : env.blockManager().blockStoreClient();
    TempShuffleReadMetrics metrics = new TempShuffleReadMetrics();
    for (int partition = half; partition < TASKS; partition += 2) {
      var locations =
          env.mapOutputTracker().getMapSizesByExecutorId(shuffle.shuffleId(), partition);
      var blocks =
          new UcxShuffleReader<>(shuffle, locations, false, client, task, metrics).blocks();
      while (blocks.hasNext()) {
        blocks.next()._2().close();
      }
    }
    return metrics.remoteBytesRead();
  }

  private static void time(String name, LongSupplier job) {
    long start = System.nanoTime();
    long result = job.getAsLong();
    report(name, (System.nanoTime() - start) / 1_000_000);
    System.out.println("result\t" + name + "\t" + result);
  }

  private static void report(String name, long millis) {
    System.out.println("time\t" + name + "\t" + millis);
  }
}
