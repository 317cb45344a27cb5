package dev.ucxjava;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import org.junit.jupiter.api.Test;

class UcxVersionTest {
  @Test
  void ordersByNumberNotByText() {
    assertThat(
            List.of(
                new UcxVersion(1, 9, 5),
                new UcxVersion(1, 13, 0),
                new UcxVersion(1, 13, 1),
                new UcxVersion(2, 0, 0)))
        .isSorted();
  }

  @Test
  void atLeastIncludesTheNamedVersion() {
    assertThat(new UcxVersion(1, 13, 0).atLeast(1, 13)).isTrue();
    assertThat(new UcxVersion(1, 13, 9).atLeast(1, 14)).isFalse();
    assertThat(new UcxVersion(2, 0, 0).atLeast(1, 22)).isTrue();
  }

  @Test
  void printsAsUcxDoes() {
    assertThat(new UcxVersion(1, 22, 0)).hasToString("1.22.0");
  }
}
