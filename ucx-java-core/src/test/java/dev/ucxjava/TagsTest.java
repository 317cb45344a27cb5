package dev.ucxjava;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;

class TagsTest {
  @Test
  void namesHashToThePublishedValues() {
    assertThat(Tags.of("")).isEqualTo(0x9ce484222325L);
    assertThat(Tags.of("a")).isEqualTo(0xdc4c8601ec8cL);
    assertThat(Tags.of("greeting")).isEqualTo(0x244fa0b52af6L);
  }
}
