package dev.ucxjava.netty.examples;

import static org.assertj.core.api.Assertions.assertThat;

import dev.ucxjava.testing.ChildProcess;
import org.junit.jupiter.api.Test;

/** The examples of docs/arrow.md. Each fails on a leak, as it closes Arrow's allocator. */
class ArrowTest {
  @Test
  void aRecordBatchCrossesAndOnlyItsMetadataIsCopied() {
    var lines = run(ArrowBatchExample.class).lines().toList();
    assertThat(lines.getFirst()).isEqualTo("100001 rows, equal: true");
    assertThat(Long.parseLong(lines.getLast().replace("bytes copied: ", ""))).isLessThan(1000);
  }

  @Test
  void flightRunsOnOurChannels() {
    assertThat(run(FlightExample.class).lines()).containsExactly("100001 rows, equal: true");
  }

  private static String run(Class<?> example) {
    return ChildProcess.java(example)
        .jvmOptions(
            "--add-opens=java.base/java.nio=ALL-UNNAMED", "--sun-misc-unsafe-memory-access=allow")
        .run();
  }
}
