package dev.ucxjava.bench.run;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import org.junit.jupiter.api.Test;

class SizeListTest {
  private final SizeList.Converter converter = new SizeList.Converter();

  @Test
  void sortsListsAndDoublesRanges() {
    assertThat(converter.convert("1k,8,8").sizes()).containsExactly(8L, 1024L);
    assertThat(converter.convert("0..6,1m").sizes()).containsExactly(0L, 1L, 2L, 4L, 6L, 1L << 20);
    assertThat(converter.convert("1.." + Long.MAX_VALUE).sizes()).hasSize(64);
  }

  @Test
  void namesWhatItCannotRead() {
    assertThatThrownBy(() -> converter.convert("1m..8")).hasMessageContaining("backwards");
    assertThatThrownBy(() -> converter.convert("8,")).hasMessageContaining("no size");
  }
}
