package dev.ucxjava.rdma;

import static org.assertj.core.api.Assertions.assertThat;

import dev.ucxjava.testing.ChildProcess;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;

/**
 * The command line's jar alone, beside the distribution's verbs library and with no library path.
 */
class CommandLineTest {
  /** Much quicker under emulation. The variable reaches the second process too. */
  private static final String QUICK_START = "-XX:+UseSerialGC -XX:TieredStopAtLevel=1";

  @Test
  void theDemoRunsOverVerbs() {
    long packets = Rig.packetsSent();
    assertThat(run("demo --set TLS=^sm,tcp"))
        .containsPattern("transport +rc_verbs/rxe0:1")
        .containsPattern("tag message .*intact")
        .containsPattern("active message .*intact");
    Rig.assertCarried(1 << 20, packets);
  }

  @Test
  void theDoctorListsVerbsAndTheirLibrary() {
    assertThat(run("doctor"))
        .containsPattern("UCX .*\\(bundled\\)")
        .containsPattern("verbs: the bundled library, as /\\S+/libibverbs.so.1 lacks IBVERBS_")
        .containsPattern("verbs +/\\S+/ucx-\\p{XDigit}+/verbs/libibverbs.so.1")
        .contains("rc_verbs/rxe0:1 (network)")
        .containsPattern("warnings +none");
  }

  /** Returns what it prints, and requires that only the JVM speaks on standard error. */
  private static String run(String arguments) {
    var command =
        ChildProcess.command(
                Path.of(System.getProperty("java.home"), "bin", "java").toString(),
                "-jar",
                System.getProperty("ucxjava.test.jar"))
            .jvmOptions(arguments.split(" "))
            .jvmOptions("--timeout", Rig.PATIENCE.toSeconds() + "s")
            .env("JAVA_TOOL_OPTIONS", QUICK_START)
            .withoutEnv("UCX_NET_DEVICES")
            .withoutEnv("UCX_TLS");
    try (ChildProcess child = command.start()) {
      String output = child.awaitSuccess(Rig.PATIENCE);
      assertThat(child.stderr().lines()).allMatch(line -> line.endsWith(QUICK_START));
      return output;
    }
  }
}
