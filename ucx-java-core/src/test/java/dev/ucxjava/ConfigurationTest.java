package dev.ucxjava;

import static dev.ucxjava.testing.Waits.await;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.ucxjava.Configuration.Option;
import dev.ucxjava.Configuration.Source;
import dev.ucxjava.internal.loader.UcxLibrary;
import dev.ucxjava.testing.Bytes;
import dev.ucxjava.testing.ChildProcess;
import dev.ucxjava.testing.Pair;
import dev.ucxjava.testing.Route;
import dev.ucxjava.testing.UcxPrefix;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class ConfigurationTest {
  @Test
  void listsWhatUcxInfoLists() {
    List<String> keys =
        UcxPrefix.tool("ucx_info", "-c")
            .env("UCX_MEM_EVENTS", "no")
            .run()
            .lines()
            .filter(line -> line.startsWith("UCX_"))
            .map(line -> line.substring("UCX_".length(), line.indexOf('=')))
            .distinct()
            .toList();
    try (Context context = Context.create()) {
      assertThat(context.configuration().options())
          .extracting(Option::key)
          .containsExactlyInAnyOrderElementsOf(keys);
    }
  }

  @Test
  void readsBackValuesAndTheirSources() {
    try (Context context =
        Context.builder().option("UCX_BCOPY_THRESH", "4096").option("TCP_NODELAY", "no").build()) {
      Configuration configuration = context.configuration();
      assertThat(configuration.option("TCP_NODELAY"))
          .isEqualTo(new Option("TCP_NODELAY", "n", "y", Source.CODE));
      assertThat(configuration.option("UCX_BCOPY_THRESH").value()).isEqualTo("4K");
      assertThat(configuration.option("NET_DEVICES").source()).isEqualTo(Source.ENVIRONMENT);
      assertThat(configuration.option("TLS").source()).isEqualTo(Source.UCX);
      assertThat(configuration.changed())
          .noneMatch(option -> option.source() == Source.UCX)
          .filteredOn(option -> option.source() == Source.LIBRARY)
          .extracting(Option::toString)
          .contains(
              "POSIX_ERROR_HANDLING=y",
              "SYSV_ERROR_HANDLING=y",
              "TCP_TX_SEG_SIZE=64K",
              "TCP_CM_REUSEADDR=y",
              "TCP_AF_PRIO=inet",
              "ERROR_SIGNALS=");
      assertThatIllegalArgumentException()
          .isThrownBy(() -> configuration.option("NO_SUCH"))
          .withMessageContaining("NO_SUCH");
    }
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '"',
      value = {
        "RNDV_TRESH|1k|no option RNDV_TRESH; did you mean RNDV_THRESH?",
        "TCP_NO_DELAY|y|no option TCP_NO_DELAY; did you mean TCP_NODELAY?",
        "FROBNICATE_EVERYTHING|y|no option FROBNICATE_EVERYTHING; ucx_info -c",
        "MAX_EAGER_RAILS|many|'many' is no value for the option MAX_EAGER_RAILS",
        "TCP_TX_SEG_SIZE|large|'large' is no value for the option TCP_TX_SEG_SIZE; write memory",
        "MM_ERROR_HANDLING|perhaps|'perhaps' is no value for the option MM_ERROR_HANDLING",
        "TCP_CM_REUSEADDR|perhaps|'perhaps' is no value for the option TCP_CM_REUSEADDR",
        "MM_SEG_SIZE|64k|SYSV_SEG_SIZE is 64K, but UCX cuts messages short",
        "MEM_EVENTS|y|needs the variable UCX_MEM_EVENTS",
        "ERROR_SIGNALS|SEGV|needs the variable UCX_ERROR_SIGNALS"
      })
  void namesTheSettingThatIsWrong(String key, String value, String message) {
    assertThatIllegalArgumentException()
        .isThrownBy(() -> Context.builder().option(key, value).build())
        .withMessageContaining(message);
  }

  @Test
  void aTransportsKeyTakesEffect() {
    // UCX derives the largest header from the segment size.
    try (Context context = Route.TCP.builder().option("TCP_TX_SEG_SIZE", "2k").build()) {
      assertThat(context.workerBuilder().wire(Wire.PLAIN).build().maxHeaderSize())
          .isBetween(1000, 2048);
    }
  }

  @Test
  void sharedMemoryDependsOnOurDefault() {
    Context without = Context.builder().option("MM_ERROR_HANDLING", "n").build();
    try (Pair ours = new Pair();
        Pair theirs = new Pair(without, builder -> builder.wire(Wire.PLAIN))) {
      assertThat(ours.client.transports().getFirst().device()).isEqualTo("memory");
      assertThat(theirs.client.transports().getFirst().name()).isEqualTo("tcp");
    }
  }

  @Test
  void aPortOfUcxsIsFreeAgainAtOnce() {
    try (Pair pair = new Pair(Route.SHARED_MEMORY, Wire.PLAIN)) {
      InetSocketAddress address = pair.listener.localAddress();
      pair.listener.close();
      assertThat(pair.serverWorker.listen(address, _ -> {}).localAddress()).isEqualTo(address);
    }
    Context without = Context.builder().option("TCP_CM_REUSEADDR", "n").build();
    try (Pair pair = new Pair(without, builder -> builder.wire(Wire.PLAIN))) {
      pair.listener.close();
      assertThatExceptionOfType(AddressInUseException.class)
          .isThrownBy(() -> pair.serverWorker.listen(pair.listener.localAddress(), _ -> {}));
    }
  }

  @Test
  void theAddressFamilyTakesEffect() throws IOException {
    Path interfaces = Path.of("/proc/net/if_inet6");
    assumeTrue(
        Files.exists(interfaces) && Files.readString(interfaces).contains(" lo"), "needs ::1");
    Context.Builder six = Route.TCP.builder().option("TCP_AF_PRIO", "inet6");
    if (!UcxLibrary.load().version().atLeast(1, 14)) {
      // It takes ::1 for no address of the loopback device's, which IPv4 would have served.
      assertThatExceptionOfType(UcxException.class)
          .isThrownBy(six::build)
          .withMessageContaining("no usable transport");
      return;
    }
    try (Context context = six.build()) {
      var workers = context.workerBuilder().wire(Wire.PLAIN);
      Worker server = workers.build();
      Listener listener =
          server.listen(new InetSocketAddress("::1", 0), peer -> peer.send(1, Bytes.of("six")));
      Endpoint client = await(workers.build().connect(listener.localAddress()));
      try (Buffer message = await(client.receive(1))) {
        assertThat(Bytes.text(message.segment())).isEqualTo("six");
      }
    }
  }

  @Test
  void codeOverrulesTheEnvironmentWhichOverrulesOurDefaults(@TempDir Path folder)
      throws IOException {
    Files.writeString(folder.resolve("ucx.conf"), "UCX_TCP_TX_SEG_SIZE=4k\n");
    String output =
        ChildProcess.java(Child.class, "TCP_MAX_POLL=5")
            .env("UCX_CONFIG_DIR", folder.toString())
            .env("UCX_TCP_MAX_POLL", "7")
            .env("UCX_TCP_MAX_CONN_RETRIES", "9")
            .env("UCX_MM_ERROR_HANDLING", "n")
            .run();
    assertThat(output)
        .contains("TCP_MAX_POLL=5 CODE", "TCP_MAX_CONN_RETRIES=9 ENVIRONMENT", "over tcp")
        .contains("TCP_TX_SEG_SIZE=4K ENVIRONMENT", "TCP_CM_REUSEADDR=y LIBRARY")
        .doesNotContain("ERROR_HANDLING");
  }

  @Test
  void namesABadVariable() {
    try (ChildProcess child =
        ChildProcess.java(Child.class, "TLS=tcp").env("UCX_TCP_RX_SEG_SIZE", "large").start()) {
      assertThat(child.awaitExit()).isEqualTo(1);
      assertThat(child.stderr())
          .contains("'large' is no value for the variable UCX_TCP_RX_SEG_SIZE");
    }
  }

  @Test
  void ourDefaultsDrawNoWarning() {
    try (ChildProcess child =
        ChildProcess.java(Child.class, "TLS=tcp", "TLS=all", "TLS=^sm", "TLS=sysv,tcp", "TLS=sm")
            .start()) {
      assertThat(child.awaitSuccess() + child.stderr())
          .contains("TLS=sm CODE")
          .doesNotContainIgnoringCase("invalid configuration")
          .doesNotContain("WARN ", "ERROR ");
    }
  }

  /** Makes a context and a worker with each option in turn, and prints what is in force. */
  static final class Child {
    public static void main(String[] options) {
      for (String option : options) {
        String[] parts = option.split("=", 2);
        try (Context context = Context.builder().option(parts[0], parts[1]).build()) {
          for (Option changed : context.configuration().changed()) {
            System.out.println(changed + " " + changed.source());
          }
          if (parts[0].equals("TLS")) {
            context.newWorker();
          } else {
            Pair pair = new Pair(context, builder -> builder.wire(Wire.PLAIN));
            System.out.println("over " + pair.client.transports().getFirst());
          }
        }
      }
    }
  }
}
