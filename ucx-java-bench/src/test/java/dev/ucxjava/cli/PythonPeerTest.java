package dev.ucxjava.cli;

import static dev.ucxjava.testing.Waits.await;
import static org.assertj.core.api.Assertions.assertThat;

import dev.ucxjava.Context;
import dev.ucxjava.Listener;
import dev.ucxjava.testing.Bytes;
import dev.ucxjava.testing.Pair;
import dev.ucxjava.ucxx.Dialect;
import dev.ucxjava.ucxx.PythonEndpoint;
import dev.ucxjava.ucxx.PythonTag;
import dev.ucxjava.ucxx.PythonWorker;
import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** The commands against ucx-java-ucxx, whose own tests pin its bytes down. */
class PythonPeerTest {
  private static final int SIZE = 888_884;

  @TempDir Path folder;

  @Test
  void sendGivesAnObjectWithNoTagAndChecksItsEcho() {
    try (Context context = Context.create();
        PythonWorker worker = PythonWorker.create(context, Dialect.UCX_PY)) {
      var accepted = new CompletableFuture<PythonEndpoint>();
      Listener listener = worker.listen(Pair.ANY_PORT, accepted::complete);
      try (var sender =
          Cli.start("send --peer ucx-py --echo " + Addresses.format(listener.localAddress()))) {
        PythonEndpoint python = await(accepted);
        await(
            python.sendObject(
                PythonTag.NONE, await(python.receiveObject(PythonTag.NONE, Arena.ofAuto()))));
        await(python.closed());

        assertThat(sender.awaitSuccess()).contains("sent 1 message (888884 bytes)", "echo intact");
      }
    }
  }

  @ParameterizedTest
  @CsvSource({
    "UCXX, --tag 0",
    "UCXX, --bare --force-tag --tag 0xffffffffffffffff",
    "UCX_PY, --api am"
  })
  void listenStoresWhatEachCallSends(Dialect dialect, String options) throws IOException {
    Path output = folder.resolve("out");
    try (var listener =
            Cli.start(
                "listen --port 0 --once --peer "
                    + dialect
                    + " --output "
                    + output
                    + " "
                    + options);
        Context context = Context.create();
        PythonWorker worker = PythonWorker.create(context, dialect)) {
      try (PythonEndpoint python =
          await(worker.connect(Addresses.parse(Cli.addressOf(listener))))) {
        for (MemorySegment data : List.of(Bytes.pattern(SIZE, 1), MemorySegment.NULL)) {
          await(
              switch (options) {
                case "--tag 0" -> python.sendObject(PythonTag.of(0), data);
                case "--api am" -> python.sendMessage(data);
                default -> python.send(PythonTag.forced(-1), data);
              });
        }
      }
      assertThat(listener.awaitSuccess()).contains("received 2 messages (888884 bytes) from");
    }
    Bytes.check(MemorySegment.ofArray(Files.readAllBytes(output)), SIZE, 1);
  }

  @Test
  void theWrongDialectFailsBothAndIsNamed() {
    try (var listener = Cli.start("listen --port 0 --once --peer ucxx")) {
      assertThat(Cli.fail("send --peer ucx-py " + Cli.addressOf(listener), Failure.FAILED))
          .contains("the peer speaks UCXX");
      assertThat(Cli.awaitFailure(listener, Failure.FAILED)).contains("probably speaks UCX-Py");
    }
  }
}
