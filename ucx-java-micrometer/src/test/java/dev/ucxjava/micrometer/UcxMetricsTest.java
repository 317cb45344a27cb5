package dev.ucxjava.micrometer;

import static dev.ucxjava.testing.Waits.await;
import static java.util.stream.Collectors.toMap;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import dev.ucxjava.Traffic;
import dev.ucxjava.Worker;
import dev.ucxjava.WorkerStats;
import dev.ucxjava.testing.Pair;
import dev.ucxjava.testing.Waits;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import java.lang.foreign.MemorySegment;
import java.util.Map;
import org.junit.jupiter.api.Test;

class UcxMetricsTest {
  private static final WorkerStats DISTINCT =
      new WorkerStats(1, 2, 3, 4, new Traffic(5, 6, 7, 8), 9, 10);

  private final MeterRegistry registry = new SimpleMeterRegistry();

  @Test
  void theMetersFollowAWorkerAndOutliveIt() {
    try (Pair pair = new Pair()) {
      Worker worker = pair.serverWorker;
      new UcxMetrics("server", worker).bindTo(registry);
      new UcxMetrics("client", pair.clientWorker).bindTo(registry);
      assertThat(values("server"))
          .containsEntry("ucx.endpoints", 1L)
          .containsEntry("ucx.data.received", 0L);
      System.gc();

      await(pair.client.send(1, MemorySegment.ofArray(new byte[1000])));

      Waits.until("the message is held", () -> values("server").get("ucx.messages.held") == 1);
      assertThat(values("server"))
          .containsEntry("ucx.data.received", 1000L)
          .containsEntry("ucx.data.sent", 0L);
      assertThat(values("client")).containsEntry("ucx.data.sent", 1000L);
    }
    Waits.until("the endpoint is gone", () -> values("server").get("ucx.endpoints") == 0);
    assertThat(values("server")).containsEntry("ucx.messages.received", 1L);
  }

  @Test
  void eachFigureHasItsMeter() {
    new UcxMetrics("poller", () -> DISTINCT).bindTo(registry);

    assertThat(values("poller"))
        .isEqualTo(
            Map.of(
                "ucx.endpoints", 1L,
                "ucx.operations.pending", 2L,
                "ucx.requests.active", 3L,
                "ucx.messages.held", 4L,
                "ucx.messages.sent", 5L,
                "ucx.data.sent", 6L,
                "ucx.messages.received", 7L,
                "ucx.data.received", 8L,
                "ucx.data.copied", 9L,
                "ucx.pool.used", 10L));
  }

  @Test
  void aNameIsTakenUntilItsMetersAreClosed() {
    UcxMetrics successor = new UcxMetrics("poller", () -> DISTINCT);
    try (UcxMetrics first = new UcxMetrics("poller", () -> DISTINCT)) {
      first.bindTo(registry);
      first.bindTo(registry);
      assertThatIllegalArgumentException()
          .isThrownBy(() -> successor.bindTo(registry))
          .withMessageContaining("poller");
    }
    assertThat(registry.getMeters()).isEmpty();

    successor.bindTo(registry);
    assertThat(values("poller")).hasSize(10);
  }

  private Map<String, Long> values(String worker) {
    return registry.getMeters().stream()
        .filter(meter -> worker.equals(meter.getId().getTag("worker")))
        .collect(
            toMap(
                meter -> meter.getId().getName(),
                meter -> (long) meter.measure().iterator().next().getValue()));
  }
}
