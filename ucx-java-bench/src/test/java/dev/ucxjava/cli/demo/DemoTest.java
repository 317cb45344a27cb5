package dev.ucxjava.cli.demo;

import static org.assertj.core.api.Assertions.assertThat;

import dev.ucxjava.cli.Cli;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class DemoTest {
  @ParameterizedTest
  @CsvSource({
    "demo, (sysv|posix)/memory",
    "demo --set TLS=tcp, tcp/lo",
    "demo --set TLS=self, socket/tcp"
  })
  void movesDataAndReportsHow(String arguments, String transport) {
    assertThat(Cli.run(arguments))
        .containsPattern("UCX +1\\.\\d+")
        .containsPattern("transport +" + transport)
        .containsPattern("tag message .*intact")
        .containsPattern("active message .*intact")
        .containsPattern("latency +\\d+\\.\\d+ [um]s")
        .containsPattern("bandwidth +\\d+\\.\\d [KMG]iB/s");
  }
}
