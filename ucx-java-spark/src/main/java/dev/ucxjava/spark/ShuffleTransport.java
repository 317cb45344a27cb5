package dev.ucxjava.spark;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.ucxjava.AddressInUseException;
import dev.ucxjava.Context;
import dev.ucxjava.Worker;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.Optional;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.ThreadFactory;
import org.apache.spark.SparkConf;
import org.apache.spark.network.shuffle.BlockStoreClient;
import org.apache.spark.network.util.TransportConf;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** An executor's use of UCX: one worker that both serves and fetches, and the threads around it. */
final class ShuffleTransport implements AutoCloseable {
  /** Nothing that a stopping executor has under way is worth waiting for. */
  private static final Duration CLOSE_TIMEOUT = Duration.ofSeconds(1);

  /** Short, as Spark gives every core to a task. */
  private static final Duration SPIN_TIME = Duration.ofNanos(20_000);

  private static final Logger log = LoggerFactory.getLogger(ShuffleTransport.class);

  private final TransportConf transportConf;
  private final Context context;
  private final ExecutorService serving;
  private final ExecutorService saving;
  private final TransferMetrics metrics;
  private final ServerAddress address;
  private final Peers peers;
  private final Downloads downloads;

  /** With a secret, it deals only with executors that have the same. */
  ShuffleTransport(
      Context.Builder ucx,
      SparkConf conf,
      InetAddress host,
      Optional<String> secret,
      BlockServer.Locator locator,
      Peers.Finder finder) {
    transportConf = Settings.transport(conf);
    int threads = Math.max(2, transportConf.serverThreads());
    serving = Executors.newFixedThreadPool(threads, daemons("ucx-shuffle-serve-"));
    saving = Executors.newCachedThreadPool(daemons("ucx-shuffle-save-"));
    context = ucx.build();
    try {
      Worker.Builder builder = workerBuilder(context, transportConf);
      secret.ifPresent(text -> builder.secret(text.getBytes(UTF_8)));
      Worker worker = builder.build();
      metrics = new TransferMetrics(worker);
      BlockServer server = new BlockServer(context, locator, serving, metrics);
      server.serveOn(worker);
      address = new ServerAddress(listen(worker, host, conf), server.key);
      peers = new Peers(worker, finder, transportConf.connectionTimeoutMs());
      downloads = new Downloads(transportConf, saving);
    } catch (RuntimeException e) {
      context.close();
      throw e;
    }
    log.info("Serving shuffle blocks at {} with UCX {}", address, context.ucxVersion());
  }

  ServerAddress address() {
    return address;
  }

  TransferMetrics metrics() {
    return metrics;
  }

  /** {@code sparksOwn} is asked only why a block is corrupt. */
  TaskFetcher newFetcher(BlockStoreClient sparksOwn) {
    return new TaskFetcher(transportConf, peers, downloads, metrics, sparksOwn);
  }

  @Override
  public void close() {
    context.close();
    serving.shutdown();
    saving.shutdown();
  }

  private static Worker.Builder workerBuilder(Context context, TransportConf conf) {
    return context
        .workerBuilder()
        .connectTimeout(Duration.ofMillis(conf.connectionCreationTimeoutMs()))
        .peerTimeout(Duration.ofMillis(conf.connectionTimeoutMs()))
        .closeTimeout(CLOSE_TIMEOUT)
        .spinTime(SPIN_TIME);
  }

  private static InetSocketAddress listen(Worker worker, InetAddress host, SparkConf conf) {
    int lastPort = Settings.lastPort(conf);
    for (int port = Settings.firstPort(conf); ; port++) {
      try {
        return worker.listen(new InetSocketAddress(host, port), _ -> {}).localAddress();
      } catch (AddressInUseException e) {
        if (port >= lastPort) {
          throw e;
        }
      }
    }
  }

  private static ThreadFactory daemons(String prefix) {
    return Thread.ofPlatform().daemon().name(prefix, 1).factory();
  }
}
