package dev.ucxjava.internal.simulation;

import static org.assertj.core.api.Assertions.assertThat;

import dev.ucxjava.internal.engine.ContextCore;
import java.util.EnumMap;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

/**
 * The real engine and framed lanes, on simulated pipes and time. {@code ucxjava.simulation.seed} is
 * the seed of the first run, and runs follow until they have dealt {@code
 * ucxjava.simulation.faults}.
 */
class SimulationTest {
  private static final long SEED = Long.getLong("ucxjava.simulation.seed", 1);
  private static final long FAULTS = Long.getLong("ucxjava.simulation.faults", 5000);

  /** It gives the engines their pool. No UCP worker is made of it. */
  private final ContextCore context = new ContextCore(Map.of(), false, World.POOL_LIMIT);

  private final Map<Fault, Long> faults = new EnumMap<>(Fault.class);

  @AfterEach
  void close() {
    context.close();
  }

  @Test
  @Timeout(value = 30, unit = TimeUnit.MINUTES)
  void everyPromiseHoldsThroughFaults() {
    long runs = 0;
    while (faults.values().stream().mapToLong(Long::longValue).sum() < FAULTS) {
      new Simulation(context, SEED + runs++, faults).run();
    }
    System.out.println("Simulated " + runs + " runs from seed " + SEED + ", with " + faults);
  }

  @Test
  void aSeedGivesTheSameRunEachTime() {
    for (long seed = SEED; seed < SEED + 5; seed++) {
      assertThat(traceOf(seed)).isEqualTo(traceOf(seed)).isNotEqualTo(traceOf(-seed - 1));
    }
  }

  private String traceOf(long seed) {
    return new Simulation(context, seed, faults).run().tail(Integer.MAX_VALUE);
  }
}
