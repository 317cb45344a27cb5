package dev.ucxjava;

import static org.assertj.core.api.Assertions.assertThat;

import dev.ucxjava.Slowdown.Kind;
import dev.ucxjava.internal.log.Log;
import dev.ucxjava.testing.Bytes;
import dev.ucxjava.testing.ChildProcess;
import dev.ucxjava.testing.Mounts;
import dev.ucxjava.testing.Pair;
import dev.ucxjava.testing.Prerequisites;
import dev.ucxjava.testing.Route;
import dev.ucxjava.testing.Waits;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;

/** Slow-downs that are real, and what the library logs of them. */
class SlowdownTest {
  private static final String LOGGED = "WARN dev.ucxjava.slowdown - ";

  /** Meets whatever is wrong twice. */
  static final class TwoContexts {
    public static void main(String[] arguments) throws InterruptedException {
      for (int i = 0; i < 2; i++) {
        try (Pair pair = new Pair(Route.SHARED_MEMORY, Wire.valueOf(arguments[0]))) {
          pair.context.slowdowns().forEach(slowdown -> System.out.println(slowdown.kind()));
        }
      }
      Log.flush();
    }
  }

  @ParameterizedTest
  @EnumSource
  void sharedMemoryIsNotTakenForTcp(Wire wire) {
    try (Pair pair = new Pair(Route.SHARED_MEMORY, wire)) {
      // The accepting side sends only once it is wired up.
      Waits.await(pair.server.send(1, Bytes.of("wired up")));
      Waits.await(pair.client.receive(1)).close();

      assertThat(overTcp(pair.context)).isEmpty();
    }
  }

  @ParameterizedTest
  @CsvSource({
    "TLS, tcp, true, Add sm to TLS=tcp",
    "MM_ERROR_HANDLING, n, false, Set MM_ERROR_HANDLING=y",
    "CM_USE_ALL_DEVICES, n, false, Set CM_USE_ALL_DEVICES=y"
  })
  void tcpWithinTheHostIsTracedToItsOption(
      String key, String value, boolean chosen, String remedy) {
    try (Pair pair =
        new Pair(
            Context.builder().option(key, value).build(), builder -> builder.wire(Wire.PLAIN))) {
      assertThat(overTcp(pair.context))
          .singleElement()
          .satisfies(slowdown -> assertThat(slowdown.chosen()).isEqualTo(chosen))
          .satisfies(slowdown -> assertThat(slowdown.remedy()).contains(remedy));
    }
  }

  @ParameterizedTest
  @EnumSource
  void aPeerThatKeepsToTcpIsSuspected(Wire wire) {
    try (Pair pair = new Pair(Route.SHARED_MEMORY, wire);
        Context tcpOnly = Route.TCP.context()) {
      Waits.await(tcpOnly.workerBuilder().wire(wire).build().connect(pair.listener.localAddress()));

      Waits.until("it is noticed", () -> !overTcp(pair.context).isEmpty());
      assertThat(overTcp(pair.context).getFirst().remedy()).contains("the peer's TLS");
    }
  }

  @Test
  void anAccidentIsLoggedOnce() {
    String log = logOf(child(Wire.PLAIN).env("UCX_MM_ERROR_HANDLING", "n"), Kind.TCP_WITHIN_HOST);

    assertThat(log).containsOnlyOnce(LOGGED + "The connection to 127.0.0.1:");
  }

  @Test
  void aChoiceIsNotLogged() {
    assertThat(logOf(child(Wire.MANAGED).env("UCX_TLS", "tcp"), Kind.TCP_WITHIN_HOST))
        .doesNotContain(LOGGED);
  }

  @Test
  void aSmallSharedMemoryFolderIsLoggedOnce() {
    var child = Mounts.withTmpfs(child(Wire.PLAIN), Path.of("/dev/shm"), "size=24m");

    assertThat(logOf(child, Kind.LITTLE_SHARED_MEMORY)).containsOnlyOnce(LOGGED + "Only 24 MiB");
  }

  @Test
  void aSeccompFilterAgainstCopiesIsLoggedOnce(@TempDir Path folder) {
    String wrapper = folder.resolve("forbid-copies").toString();
    ChildProcess.command(Prerequisites.compiler(), "src/test/c/forbid-copies.c", "-o", wrapper)
        .run();

    assertThat(logOf(child(Wire.PLAIN).under(wrapper), Kind.NO_CROSS_PROCESS_COPY))
        .containsOnlyOnce(LOGGED + "UCX cannot copy straight");
  }

  private static ChildProcess.Builder child(Wire wire) {
    return ChildProcess.java(TwoContexts.class, wire.name());
  }

  private static String logOf(ChildProcess.Builder builder, Kind expected) {
    try (ChildProcess child = builder.start()) {
      assertThat(child.awaitSuccess().lines()).filteredOn(expected.name()::equals).hasSize(2);
      return child.stderr();
    }
  }

  private static List<Slowdown> overTcp(Context context) {
    return context.slowdowns().stream()
        .filter(each -> each.kind() == Kind.TCP_WITHIN_HOST)
        .toList();
  }
}
