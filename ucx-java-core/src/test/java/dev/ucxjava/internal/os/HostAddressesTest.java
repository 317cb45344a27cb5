package dev.ucxjava.internal.os;

import static org.assertj.core.api.Assertions.assertThat;

import java.lang.foreign.Arena;
import org.junit.jupiter.api.Test;

class HostAddressesTest {
  private static final int MORE_THAN_A_PIPE_HOLDS = 70_000;

  @Test
  void tellsReadableMemoryFromTheRestHoweverOftenItIsAsked() {
    try (Arena arena = Arena.ofConfined()) {
      long address = arena.allocate(1).address();
      for (int i = 0; i < MORE_THAN_A_PIPE_HOLDS; i++) {
        assertThat(HostAddresses.isReadable(address)).isTrue();
      }
    }
    assertThat(HostAddresses.isReadable(8)).isFalse();
  }
}
