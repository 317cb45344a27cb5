package dev.ucxjava.spark;

import java.util.List;
import org.apache.spark.SparkConf;
import org.apache.spark.network.netty.SparkTransportConf;
import org.apache.spark.network.util.TransportConf;
import scala.Option;

/** The one setting of this module's own, and what it makes of Spark's. */
final class Settings {
  static final String PORT = "spark.shuffle.ucx.port";

  /**
   * The heap's size, as for Spark's own direct memory. The library's default can be less than the
   * blocks that Spark lets its tasks hold.
   */
  static final long POOL_LIMIT = Math.max(1L << 30, Runtime.getRuntime().maxMemory());

  private static final int HIGHEST_PORT = 65_535;

  private record Unsupported(String key, String reason) {}

  private static final String IN_THE_CLEAR = "UCX does not encrypt its connections";
  private static final List<Unsupported> UNSUPPORTED =
      List.of(
          new Unsupported("spark.authenticate.enableSaslEncryption", IN_THE_CLEAR),
          new Unsupported("spark.network.crypto.enabled", IN_THE_CLEAR),
          new Unsupported("spark.ssl.rpc.enabled", IN_THE_CLEAR),
          new Unsupported(
              "spark.shuffle.service.enabled", "the external shuffle service does not speak UCX"),
          new Unsupported(
              "spark.shuffle.push.enabled", "pushed blocks go to the external shuffle service"));

  private Settings() {}

  /** Names, in one exception, every setting that would otherwise be ignored in silence. */
  static void refuseUnsupported(SparkConf conf) {
    List<String> conflicts =
        UNSUPPORTED.stream()
            .filter(setting -> conf.getBoolean(setting.key(), false))
            .map(setting -> setting.key() + "=true (" + setting.reason() + ")")
            .toList();
    if (!conflicts.isEmpty()) {
      throw new IllegalArgumentException(
          "UcxShuffleManager cannot honour "
              + String.join(", ", conflicts)
              + "; turn that off, or leave spark.shuffle.manager at its default");
    }
    // A bad port should stop the driver, not each executor in turn.
    firstPort(conf);
  }

  /** The port to listen on, or 0 for any. */
  static int firstPort(SparkConf conf) {
    int port = conf.getInt(PORT, 0);
    if (port < 0 || port > HIGHEST_PORT) {
      throw new IllegalArgumentException(
          PORT + " must be from 0 to " + HIGHEST_PORT + ", but is " + port);
    }
    return port;
  }

  /** The last port to try, where executors share a host. */
  static int lastPort(SparkConf conf) {
    return Math.min(HIGHEST_PORT, firstPort(conf) + transport(conf).portMaxRetries());
  }

  /** Spark's timeouts, retries and thread counts for shuffle transfers. */
  static TransportConf transport(SparkConf conf) {
    int cores = conf.getInt("spark.executor.cores", 0);
    return SparkTransportConf.fromSparkConf(conf, "shuffle", cores, Option.empty(), Option.empty());
  }
}
