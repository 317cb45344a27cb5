package dev.ucxjava.rdma;

import static org.assertj.core.api.Assertions.assertThat;

import dev.ucxjava.Context;
import dev.ucxjava.Endpoint;
import dev.ucxjava.Transport;
import dev.ucxjava.Worker;
import dev.ucxjava.testing.ChildProcess;
import java.io.File;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.InetSocketAddress;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** The machine that scripts/rdma-rig makes. */
public final class Rig {
  /** On the network interface under the RDMA device. */
  public static final InetSocketAddress ANY_PORT = new InetSocketAddress("10.9.0.1", 0);

  public static final Transport RC_VERBS = new Transport("rc_verbs", "rxe0:1");

  /** Leaves what another host would be reached by, without TCP. */
  public static final String ONLY_RDMA = "^sm,tcp";

  /** For whatever should not take long. An emulated JVM needs many seconds just to start. */
  public static final Duration PATIENCE = Duration.ofMinutes(4);

  private static final Path PORT = Path.of("/sys/class/infiniband/rxe0/ports/1");
  private static final int LONGEST_PACKET = 4096;

  private Rig() {}

  public static Context.Builder context() {
    return Context.builder().option("TLS", ONLY_RDMA);
  }

  /** With timeouts so long that what ends a test's wait is known to be none of them. */
  public static Worker.Builder worker(Context context) {
    return context
        .workerBuilder()
        .connectTimeout(PATIENCE)
        .closeTimeout(PATIENCE)
        .peerTimeout(PATIENCE)
        .stallWarning(PATIENCE);
  }

  /** Prepares a JVM that may use the RDMA device. It is spared the many jars of Spark's. */
  public static ChildProcess.Builder java(Class<?> mainClass, String... arguments) {
    String classPath =
        Stream.of(System.getProperty("java.class.path").split(File.pathSeparator))
            .filter(entry -> entry.matches(".*/(test-classes|(ucx-java|slf4j-api|assertj)[^/]*)"))
            .collect(Collectors.joining(File.pathSeparator));
    return ChildProcess.java(mainClass, arguments)
        .jvmOptions("-cp", classPath, "-Dslf4j.internal.verbosity=ERROR")
        .withoutEnv("UCX_NET_DEVICES");
  }

  /** Requires that messages go by rc_verbs, and that nothing goes by another device. */
  public static void assertOnVerbs(Endpoint endpoint) {
    assertThat(endpoint.transports())
        .startsWith(RC_VERBS)
        .allMatch(transport -> transport.device().equals(RC_VERBS.device()));
  }

  /** The kernel's own count, which does not rest on what UCX or the library report. */
  public static long packetsSent() {
    try {
      // The kernel repeats a count that it has read in the last 10 ms.
      Thread.sleep(20);
      return Long.parseLong(Files.readString(PORT.resolve("hw_counters/sent_pkts")).strip());
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    } catch (InterruptedException e) {
      throw new AssertionError(e);
    }
  }

  /** Requires that the device has sent enough for that many bytes since an earlier count. */
  public static void assertCarried(long bytes, long packetsBefore) {
    assertThat(packetsSent() - packetsBefore)
        .as("packets on the RDMA device")
        .isGreaterThanOrEqualTo(Math.max(1, bytes / LONGEST_PACKET));
  }
}
