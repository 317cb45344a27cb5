package dev.ucxjava.examples;

import static org.assertj.core.api.Assertions.assertThat;

import dev.ucxjava.testing.ChildProcess;
import java.util.List;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;

class ExamplesTest {
  @Test
  void hello() {
    assertThat(outputOf(Hello.class)).isEqualTo("hello\n");
  }

  @Test
  void keyValueRead() {
    assertThat(outputOf(KeyValueRead.class)).isEqualTo("Tokyo\nnot found\n");
  }

  @Test
  void rpc() {
    assertThat(outputOf(Rpc.class)).startsWith("14 and -5\n").endsWith("rejected: no numbers\n");
  }

  @Test
  void allToAll() {
    List<Long> sums =
        LongStream.range(0, 3)
            .mapToObj(rank -> LongStream.range(0, 100_000).map(i -> 3 * i + rank).sum())
            .toList();
    assertThat(outputOf(AllToAll.class)).isEqualTo(sums + "\n");
  }

  @Test
  void streamsAndFrames() {
    assertThat(outputOf(StreamsAndFrames.class).lines())
        .containsExactly("head body", "[5, 4]", "body", "event", "head body");
  }

  private static String outputOf(Class<?> example) {
    // As on most hosts, where several threads link the first context's functions.
    return ChildProcess.java(example).jvmOptions("-XX:ActiveProcessorCount=4").run();
  }
}
