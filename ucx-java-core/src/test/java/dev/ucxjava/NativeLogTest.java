package dev.ucxjava;

import static org.assertj.core.api.Assertions.assertThat;

import dev.ucxjava.internal.log.Log;
import dev.ucxjava.testing.ChildProcess;
import dev.ucxjava.testing.Pair;
import java.io.PrintStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.locks.LockSupport;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class NativeLogTest {
  /** Makes UCX log an error, and leaves a second worker open for its destructors to find. */
  static final class BusyPort {
    public static void main(String[] arguments) {
      Context context = Context.create();
      var workers = context.workerBuilder().wire(Wire.PLAIN);
      Listener listener = workers.build().listen(Pair.ANY_PORT, peer -> {});
      try (Worker second = workers.build()) {
        second.listen(listener.localAddress(), peer -> {});
      } catch (AddressInUseException expected) {
        System.out.println("refused");
      }
    }
  }

  @Test
  void ucxLogsThroughSlf4jAndNeverToStandardOutput() {
    try (ChildProcess child = ChildProcess.java(BusyPort.class).start()) {
      assertThat(child.awaitSuccess().strip()).isEqualTo("refused");
      assertThat(child.stderr()).containsPattern("ERROR dev.ucxjava.ucx - bind.*already in use");
    }
  }

  /** Is refused twice, makes UCX log, and exits at once, while the appender is slow. */
  static final class RefusedLevel {
    public static void main(String[] arguments) {
      System.setErr(
          new PrintStream(System.err) {
            @Override
            public void println(String line) {
              LockSupport.parkNanos(Duration.ofMillis(100).toNanos());
              super.println(line);
            }
          });
      for (Context.Builder wrong :
          List.of(
              Context.builder().option("LOG_LEVEL", "WARNING"),
              Context.builder().option("LOG_LEVEL", "trace").option("TLZ", "tcp"))) {
        try {
          wrong.build();
        } catch (IllegalArgumentException expected) {
          System.out.println("refused");
        }
      }
      Context.builder().option("TLS", "tcp,nosuch").build();
      Log.warn("the last line");
      System.exit(0);
    }
  }

  @Test
  void aRefusedLevelChangesNothingAndTheLastLinesAreWritten() {
    try (ChildProcess child = ChildProcess.java(RefusedLevel.class).start()) {
      assertThat(child.awaitSuccess()).isEqualTo("refused\nrefused\n");
      assertThat(child.stderr())
          .containsPattern("WARN dev.ucxjava.ucx - .*nosuch")
          .contains("has nosuch, which is no transport")
          .endsWith("the last line\n");
    }
  }

  @Test
  void aLogFileThatTheUserChoseIsKept(@TempDir Path folder) throws Exception {
    Path log = folder.resolve("ucx.log");
    try (ChildProcess child =
        ChildProcess.java(BusyPort.class).env("UCX_LOG_FILE", log.toString()).start()) {
      child.awaitSuccess();
      assertThat(Files.readString(log)).contains("already in use");
      assertThat(child.stderr()).doesNotContain("already in use");
    }
  }
}
