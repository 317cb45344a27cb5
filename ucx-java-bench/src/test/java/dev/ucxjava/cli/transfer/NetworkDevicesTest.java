package dev.ucxjava.cli.transfer;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class NetworkDevicesTest {
  @TempDir Path adapters;

  @Test
  void onlyActiveRdmaPortsAreNamed() throws IOException {
    port("mlx5_0/ports/1", "4: ACTIVE\n");
    port("mlx5_0/ports/2", "1: DOWN\n");
    port("mlx5_1/ports/1", "4: ACTIVE\n");

    assertThat(NetworkDevices.activeRdmaPorts(adapters.toFile()))
        .containsExactly("mlx5_0:1", "mlx5_1:1");
    assertThat(NetworkDevices.activeRdmaPorts(adapters.resolve("absent").toFile())).isEmpty();
  }

  private void port(String folder, String state) throws IOException {
    Files.writeString(Files.createDirectories(adapters.resolve(folder)).resolve("state"), state);
  }
}
