package dev.ucxjava.spark;

import dev.ucxjava.Context;
import java.io.IOException;
import java.net.InetAddress;
import java.util.Optional;
import org.apache.spark.SparkConf;
import org.apache.spark.SparkEnv;
import org.apache.spark.TaskContext;
import org.apache.spark.network.buffer.FileSegmentManagedBuffer;
import org.apache.spark.shuffle.BaseShuffleHandle;
import org.apache.spark.shuffle.ShuffleHandle;
import org.apache.spark.shuffle.ShuffleReadMetricsReporter;
import org.apache.spark.shuffle.ShuffleReader;
import org.apache.spark.shuffle.sort.SortShuffleManager;
import org.apache.spark.storage.BlockId;
import org.jspecify.annotations.Nullable;
import scala.Option;

/**
 * Spark's sort shuffle, with remote blocks fetched over UCX. Select it with {@code
 * spark.shuffle.manager=dev.ucxjava.spark.UcxShuffleManager}; only Spark calls it.
 *
 * <p>It extends Spark's manager, rather than wrap it, because Spark SQL copies every row before a
 * shuffle by a manager of any other type.
 */
public final class UcxShuffleManager extends SortShuffleManager {
  /** Null on the driver, which runs tasks only in local mode, where no block is remote. */
  private final @Nullable ShuffleTransport transport;

  /**
   * On the driver, opens the directory of executors. On an executor, loads UCX and starts to serve.
   *
   * @throws IllegalArgumentException naming a Spark setting that cannot be honoured
   * @throws dev.ucxjava.UcxException if UCX cannot be loaded, or finds no port to listen on
   * @throws IOException if the executor's own host name does not resolve
   */
  public UcxShuffleManager(SparkConf conf, boolean isDriver) throws IOException {
    Settings.refuseUnsupported(conf);
    super(conf);
    SparkEnv env = SparkEnv.get();
    if (isDriver) {
      Directory.open(env.rpcEnv());
      transport = null;
    } else {
      transport = join(env);
    }
  }

  @Override
  @SuppressWarnings("unchecked")
  public <K, C> ShuffleReader<K, C> getReader(
      ShuffleHandle handle,
      int startMapIndex,
      int endMapIndex,
      int startPartition,
      int endPartition,
      TaskContext task,
      ShuffleReadMetricsReporter metrics) {
    if (transport == null) {
      return super.getReader(
          handle, startMapIndex, endMapIndex, startPartition, endPartition, task, metrics);
    }
    SparkEnv env = SparkEnv.get();
    return new UcxShuffleReader<>(
        ((BaseShuffleHandle<K, Object, C>) handle).dependency(),
        env.mapOutputTracker()
            .getMapSizesByExecutorId(
                handle.shuffleId(), startMapIndex, endMapIndex, startPartition, endPartition),
        canUseBatchFetch(startPartition, endPartition, task),
        fetcherFor(task),
        task,
        metrics);
  }

  @Override
  public void stop() {
    if (transport != null) {
      transport.close();
    }
    super.stop();
  }

  /** A fetcher that gives up all it holds when the task ends, however that happens. */
  TaskFetcher fetcherFor(TaskContext task) {
    if (transport == null) {
      throw new IllegalStateException("the driver fetches no blocks");
    }
    TaskFetcher fetcher = transport.newFetcher(SparkEnv.get().blockManager().blockStoreClient());
    task.addTaskCompletionListener((TaskContext _) -> fetcher.close());
    return fetcher;
  }

  private ShuffleTransport join(SparkEnv env) throws IOException {
    Directory.Client directory = new Directory.Client(env);
    InetAddress host = InetAddress.getByName(env.blockManager().blockManagerId().host());
    var security = env.securityManager();
    Optional<String> secret =
        security.isAuthenticationEnabled()
            ? Optional.of(security.getSecretKey())
            : Optional.empty();
    ShuffleTransport started;
    try {
      started =
          new ShuffleTransport(
              Context.builder().poolLimit(Settings.POOL_LIMIT),
              env.conf(),
              host,
              secret,
              this::locate,
              directory::find);
    } catch (RuntimeException e) {
      directory.reportFailure(env.executorId(), e);
      throw e;
    }
    try {
      directory.publish(env.executorId(), started.address());
      env.metricsSystem().registerSource(started.metrics());
      return started;
    } catch (Exception e) {
      started.close();
      throw e;
    }
  }

  private FileSegmentManagedBuffer locate(BlockId block) {
    return (FileSegmentManagedBuffer) shuffleBlockResolver().getBlockData(block, Option.empty());
  }
}
