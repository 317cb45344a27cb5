package dev.ucxjava.cli;

import static org.assertj.core.api.Assertions.assertThat;

import dev.ucxjava.testing.ChildProcess;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class MemoryOptionsTest {
  @ParameterizedTest
  @ValueSource(strings = {"demo", "listen --port 0", "repro"})
  void cudaMemoryWithoutAGpuFailsWithTheReason(String command) {
    try (ChildProcess child =
        Cli.prepare(command + " --memory cuda").env("CUDA_VISIBLE_DEVICES", "").start()) {
      assertThat(Cli.awaitFailure(child, Failure.FAILED)).contains("--memory cuda needs a GPU: ");
    }
  }

  @Test
  void aDeviceNeedsCudaMemory() {
    assertThat(Cli.fail("demo --device 1", Failure.WRONG_USAGE)).contains("--memory cuda");
  }
}
