package dev.ucxjava.examples;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.Map;
import org.junit.jupiter.api.Test;

class KeyValueReadTest {
  @Test
  void findsWhatTheServerHolds() {
    Map<String, String> capitals = Map.of("fr", "Paris", "jp", "Tokyo");
    assertThat(KeyValueRead.lookUp(capitals, "jp")).isEqualTo("Tokyo");
    assertThat(KeyValueRead.lookUp(capitals, "pe")).isEqualTo("not found");
  }
}
