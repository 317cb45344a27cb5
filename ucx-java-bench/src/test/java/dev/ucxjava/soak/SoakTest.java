package dev.ucxjava.soak;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.ucxjava.cli.Main;
import dev.ucxjava.testing.ChildProcess;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.atomic.AtomicLong;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

class SoakTest {
  @Test
  @Timeout(180)
  void aShortRunGoesThroughEveryPhase() {
    var command =
        ChildProcess.java(
            Main.class,
            "soak --duration 5s --fault-every 100ms --cycles 20 --endpoints 10".split(" "));
    try (ChildProcess soak = command.start()) {
      assertThat(soak.awaitSuccess(Duration.ofSeconds(170)))
          .containsPattern("[1-9]\\d* round trips .* all intact")
          .contains("peers over [sysv/memory, sysv/memory, socket/tcp, tcp/lo]")
          .containsSubsequence("faults, after", "cycles, after 20", "10 open", "levelled off");
    }
  }

  @Test
  void steadyGrowthFailsAndAPlateauDoesNot() {
    var readings = new AtomicLong();
    var gauges =
        new Gauges(
            List.of(
                new Gauges.Gauge("leak", 4, () -> 3 * readings.incrementAndGet()),
                new Gauges.Gauge("pool", 4, () -> Math.min(200, 100 * readings.get()))));
    for (int i = 0; i < 4; i++) {
      gauges.read("test", "reading " + i);
    }
    assertThatThrownBy(gauges::requireLevel).hasMessage("still growing: leak from 6 to 12 (test)");
  }
}
