package dev.ucxjava.spark;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.ucxjava.AddressInUseException;
import java.nio.file.Path;
import org.apache.spark.SparkConf;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class SettingsTest {
  @ParameterizedTest
  @CsvSource({
    "spark.authenticate.enableSaslEncryption, true",
    "spark.network.crypto.enabled, TRUE",
    "spark.ssl.rpc.enabled, true",
    "spark.shuffle.service.enabled, true",
    "spark.shuffle.push.enabled, true",
    "spark.shuffle.ucx.port, 65536",
    "spark.shuffle.ucx.port, any"
  })
  void whatCannotBeHonouredIsRefusedByName(String key, String value) {
    assertThatIllegalArgumentException()
        .isThrownBy(() -> new UcxShuffleManager(new SparkConf().set(key, value), true))
        .withMessageContaining(key);
  }

  @Test
  void executorsOnOneHostTakeSuccessivePorts(@TempDir Path folder) {
    try (Node first = new Node(folder, new SparkConf())) {
      int taken = first.transport.address().socket().getPort();
      SparkConf conf = new SparkConf().set(Settings.PORT, String.valueOf(taken));
      try (Node second = new Node(folder, conf)) {
        assertThat(second.transport.address().socket().getPort()).isBetween(taken + 1, taken + 16);
      }
      assertThatThrownBy(() -> new Node(folder, conf.set("spark.port.maxRetries", "0")))
          .isInstanceOf(AddressInUseException.class);
    }
  }
}
