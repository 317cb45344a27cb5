package dev.ucxjava;

import static org.assertj.core.api.Assertions.assertThat;

import dev.ucxjava.testing.ChildProcess;
import dev.ucxjava.testing.Pair;
import java.nio.file.Files;
import java.nio.file.Path;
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
