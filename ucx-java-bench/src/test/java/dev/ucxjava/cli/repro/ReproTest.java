package dev.ucxjava.cli.repro;

import static org.assertj.core.api.Assertions.assertThat;

import dev.ucxjava.cli.Cli;
import dev.ucxjava.testing.ChildProcess;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

@Timeout(120)
class ReproTest {
  @Test
  void pairsPassOnOnePortWithTheBufferMadeInBothPlaces() {
    try (ChildProcess repro =
        Cli.start("repro --iterations 2 --rendezvous --set RNDV_SCHEME=get_zcopy --set TLS=tcp")) {
      assertThat(repro.awaitSuccess(Cli.LIMIT))
          .contains("protocol: rendezvous", "transport: tcp/lo", "2 of 2 passed, 0 failed, 0 hung");
      assertThat(repro.stderr()).contains("made before the task", "made inside the task");
    }
  }

  @ParameterizedTest
  @CsvSource({
    "--plain --echo --bytes 40m --set RNDV_THRESH=inf, eager, /memory",
    "--api am --bytes 8m, rendezvous, /memory",
    "--echo --set TLS=self, eager, socket/tcp"
  })
  void theProtocolIsObserved(String options, String protocol, String transport) {
    assertThat(Cli.run("repro --iterations 1 " + options))
        .contains("protocol: " + protocol, transport, "1 of 1 passed");
  }

  @Test
  void forcingRendezvousFailsIfTheMessageStillGoesEagerly() {
    assertThat(Cli.fail("repro --rendezvous --set RNDV_THRESH=inf", 1)).contains("eagerly");
  }

  @Test
  void aHangShowsWhatBothSidesWaitForAndWhere() {
    try (ChildProcess repro = Cli.start("repro --iterations 1 --provoke-hang --timeout 4s")) {
      Cli.awaitFailure(repro, 3);

      String[] sides = repro.stdout().split("--- (listener|sender), process \\d+, still running");
      assertThat(sides).hasSize(3);
      assertThat(sides[1])
          .contains("ReproSide.listen", "waiting for a message")
          .containsPattern("888884 bytes .*0x1 .*unmatched");
      assertThat(sides[2])
          .contains("ReproSide.sendingTask", "waiting for the peer to take it")
          .endsWith("0 of 1 passed, 0 failed, 1 hung\n");
    }
  }
}
