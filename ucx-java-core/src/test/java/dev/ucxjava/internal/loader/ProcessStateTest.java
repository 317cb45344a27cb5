package dev.ucxjava.internal.loader;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.ucxjava.testing.ChildProcess;
import dev.ucxjava.testing.Prerequisites;
import dev.ucxjava.testing.UcxPrefix;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.Executors;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Loading UCX leaves the JVM's signals, locale, heap and environment as they were. */
class ProcessStateTest {
  @Test
  void jvmKeepsItsOwnSegmentationFaults(@TempDir Path crashes) {
    // Asks for the handlers that UCX installs unasked before version 1.20.
    var builder =
        ChildProcess.java(LoaderChild.class, "faults")
            .withoutEnv("UCX_ERROR_SIGNALS")
            .env("UCX_HANDLE_ERRORS", "bt")
            .under("prlimit", "--core=0")
            .directory(crashes);
    assertThat(builder.run()).isEqualTo("loaded\nsurvived\n");

    // The control: with UCX's handler let in, the same child dies.
    try (var child = builder.env("UCX_ERROR_SIGNALS", "SEGV").start()) {
      assertThat(child.awaitExit()).isNotZero();
      assertThat(child.stdout()).doesNotContain("survived");
    }
  }

  @Test
  void worksWithJemallocPreloadedAndAllocatesFromIt() {
    List<Path> folders = SystemLibraries.foldersWith("libjemalloc.so.2");
    Prerequisites.require(!folders.isEmpty(), "jemalloc");
    String output =
        ChildProcess.java(LoaderChild.class, "heap")
            .env("LD_PRELOAD", folders.getFirst() + "/libjemalloc.so.2")
            .run();

    assertThat(output).isEqualTo("glibc's heap grew by 0 MiB\n");
  }

  @Test
  void aChildProcessGetsNeitherOurVariablesNorOurDescriptors() {
    String output =
        ChildProcess.java(LoaderChild.class, "children")
            .withoutEnv("UCX_MEM_EVENTS")
            .withoutEnv("UCX_ERROR_SIGNALS")
            .env("UCX_DEBUG_SIGNO", "0")
            .env(LibrarySearch.PATH_VARIABLE, UcxPrefix.lib().toString())
            .run();

    assertThat(output.lines())
        .containsExactly("by libc: gained [], lost []", "by the JVM: gained [], lost []");
  }

  @Test
  void hooksThatWouldAbortTheJvmAreRefused() {
    String output =
        ChildProcess.java(LoaderChild.class, "twice").env("UCX_MEM_MMAP_HOOK_MODE", "RELOC").run();

    assertThat(output.lines())
        .hasSize(2)
        .allMatch(line -> line.contains("the variable UCX_MEM_MMAP_HOOK_MODE is reloc"));
  }

  @Test
  void aSecondClassLoaderIsToldToShareTheFirst() {
    assertThat(ChildProcess.java(LoaderChild.class, "loaders").run())
        .contains("UcxUnavailableException", "a parent loader that the applications share")
        .doesNotContain("install");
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

    var child = ChildProcess.java(LoaderChild.class, "option", "MEM_EVENTS");
    assertThat(child.withoutEnv("UCX_MEM_EVENTS").run().strip())
        .isEqualTo(
            LoadTimeDefaults.hasDeviceThatRegistersMemory(Path.of("/dev")) ? "y UCX" : "n LIBRARY");
    assertThat(child.env("UCX_MEM_EVENTS", "yes").run().strip()).isEqualTo("y UCX");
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
