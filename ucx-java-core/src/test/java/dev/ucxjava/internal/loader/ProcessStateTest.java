package dev.ucxjava.internal.loader;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.ucxjava.testing.ChildProcess;
import dev.ucxjava.testing.Prerequisites;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.concurrent.Executors;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;

/** Loading UCX leaves the JVM's signals and locale as they were. */
class ProcessStateTest {
  @Test
  @Timeout(300)
  void jvmKeepsItsOwnSegmentationFaults() {
    // Asks for the handlers that UCX installs unasked before version 1.20.
    var child =
        ChildProcess.java(LoaderChild.class, "faults")
            .withoutJvmOption("-XX:TieredStopAtLevel")
            .withoutEnv("UCX_ERROR_SIGNALS")
            .env("UCX_HANDLE_ERRORS", "bt");
    for (int round = 0; round < 20; round++) {
      assertThat(child.run()).isEqualTo("survived\n");
    }
  }

  @Test
  void hangupRunsShutdownHooksAndEndsTheJvm() {
    // A build run under nohup would otherwise hand down an ignored SIGHUP.
    var builder =
        ChildProcess.java(LoaderChild.class, "hangup")
            .withoutEnv("UCX_DEBUG_SIGNO")
            .under("env", "--default-signal");
    try (var child = builder.start()) {
      child.awaitLine("ready");

      child.signal(ChildProcess.Signal.HUP);

      assertThat(child.awaitExit()).isEqualTo(128 + 1);
      assertThat(child.stdout()).contains("hook ran");
    }
  }

  @Test
  void worksUnderDecimalCommaAndLeavesTheLocaleAlone() {
    var builder =
        ChildProcess.java(LoaderChild.class, "locale")
            .env("LC_ALL", Prerequisites.decimalCommaLocale())
            .property("jdk.virtualThreadScheduler.parallelism", "1");
    try (var child = builder.start()) {
      assertThat(child.awaitSuccess().lines())
          .containsExactly(
              "java de_DE",
              "outside 0.0",
              "inside 0.5",
              "virtual outside 0.0",
              "virtual inside 0.5");
      assertThat(child.stderr()).doesNotContain("UCX");
    }
  }

  @Test
  void memoryHooksAreOffUnlessADeviceOrTheUserWantsThem(@TempDir Path devices) throws IOException {
    assertThat(LoadTimeDefaults.hasDeviceThatRegistersMemory(devices)).isFalse();
    Files.createDirectory(devices.resolve("infiniband"));
    assertThat(LoadTimeDefaults.hasDeviceThatRegistersMemory(devices)).isTrue();

    var child = ChildProcess.java(LoaderChild.class, "getenv", "UCX_MEM_EVENTS");
    assertThat(child.withoutEnv("UCX_MEM_EVENTS").run().strip())
        .isEqualTo(LoadTimeDefaults.hasDeviceThatRegistersMemory(Path.of("/dev")) ? "unset" : "no");
    assertThat(child.env("UCX_MEM_EVENTS", "yes").run().strip()).isEqualTo("yes");
  }

  @Test
  void failureInsideTheLocaleReachesAVirtualCaller() {
    var failure = new IllegalArgumentException();
    try (var threads = Executors.newVirtualThreadPerTaskExecutor()) {
      var result =
          threads.submit(
              () ->
                  UcxLibrary.<Object>inCLocale(
                      () -> {
                        throw failure;
                      }));
      assertThatThrownBy(result::get).cause().isSameAs(failure);
    }
  }
}
