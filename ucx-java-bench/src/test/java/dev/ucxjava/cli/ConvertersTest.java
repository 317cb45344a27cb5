package dev.ucxjava.cli;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.time.Duration;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import picocli.CommandLine.TypeConversionException;

class ConvertersTest {
  @ParameterizedTest
  @CsvSource({
    "0, 0, 0 B",
    "888_884, 888884, 888884 B",
    "64k, 65536, 64 KiB",
    "1Gb, 1073741824, 1 GiB",
    "1 GiB, 1073741824, 1 GiB",
    "1.5m, 1572864, 1536 KiB",
    "8 B, 8, 8 B"
  })
  void readsAndWritesSizes(String typed, long bytes, String shown) {
    assertThat(Sizes.parse(typed)).isEqualTo(bytes);
    assertThat(Sizes.format(bytes)).isEqualTo(shown);
  }

  @ParameterizedTest
  @ValueSource(strings = {"", "-1", "1.5", "k", "3 apples", "9999999999T"})
  void refusesWhatIsNoSize(String typed) {
    assertThatThrownBy(() -> Sizes.parse(typed))
        .isInstanceOf(TypeConversionException.class)
        .hasMessageContaining("'" + typed + "'");
  }

  @ParameterizedTest
  @CsvSource({"500ms, 500", "30s, 30000", "2, 2000", "1.5 s, 1500", "10m, 600000", "1h, 3600000"})
  void readsAndWritesDurations(String typed, long millis) {
    Duration duration = Durations.parse(typed);
    assertThat(duration).hasMillis(millis);
    assertThat(Durations.parse(Durations.format(duration))).isEqualTo(duration);
  }

  @ParameterizedTest
  @ValueSource(strings = {"", "0", "-1s", "soon", "3 days", "99999999999h"})
  void refusesWhatIsNoDuration(String typed) {
    assertThatThrownBy(() -> Durations.parse(typed)).isInstanceOf(TypeConversionException.class);
  }

  @ParameterizedTest
  @CsvSource({"127.0.0.1:9092, 127.0.0.1:9092", "[::1]:1, [0:0:0:0:0:0:0:1]:1"})
  void readsAndWritesAddresses(String typed, String shown) {
    assertThat(Addresses.format(Addresses.parse(typed))).isEqualTo(shown);
  }

  @ParameterizedTest
  @ValueSource(strings = {"127.0.0.1", ":80", "127.0.0.1:0", "127.0.0.1:65536", "::1:80"})
  void refusesWhatIsNoAddress(String typed) {
    assertThatThrownBy(() -> Addresses.parse(typed)).isInstanceOf(TypeConversionException.class);
  }
}
