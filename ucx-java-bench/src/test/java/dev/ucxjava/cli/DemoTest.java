package dev.ucxjava.cli;

import static org.assertj.core.api.Assertions.assertThat;

import dev.ucxjava.testing.ChildProcess;
import dev.ucxjava.testing.Waits;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class DemoTest {
  @ParameterizedTest
  @CsvSource({"demo, (sysv|posix)/memory", "demo --set TLS=tcp, tcp/lo"})
  void movesDataAndReportsHow(String arguments, String transport) {
    assertThat(Cli.run(arguments))
        .containsPattern("UCX +1\\.\\d+")
        .containsPattern("transport +" + transport)
        .containsPattern("tag message .*intact")
        .containsPattern("active message .*intact")
        .containsPattern("latency +\\d+\\.\\d+ [um]s")
        .containsPattern("bandwidth +\\d+\\.\\d [KMG]iB/s");
  }

  @Test
  void aChildEndsWhenItsParentIsKilled() {
    try (ChildProcess parent =
        ChildProcess.java(ParentOfAListener.class).withoutEnv("UCX_NET_DEVICES").start()) {
      long pid = Long.parseLong(parent.awaitLine("child ").substring("child ".length()));
      ProcessHandle child = ProcessHandle.of(pid).orElseThrow();
      try {
        parent.signal(ChildProcess.Signal.KILL);
        // Unlike isAlive, this also holds for a process that has ended and that nobody reaps.
        Waits.until("the child has ended", () -> !Files.exists(Path.of("/proc/" + pid + "/exe")));
      } finally {
        child.destroyForcibly();
      }
    }
  }

  static final class ParentOfAListener {
    public static void main(String[] arguments) {
      try (Child child = Child.start(Child.self(List.of(), List.of("listen", "--port=0")))) {
        child.awaitLine(ListenCommand.READY, Cli.LIMIT);
        System.out.println("child " + child.pid());
        child.awaitExit(Cli.LIMIT);
      }
    }
  }
}
