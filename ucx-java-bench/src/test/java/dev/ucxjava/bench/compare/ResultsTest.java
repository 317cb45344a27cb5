package dev.ucxjava.bench.compare;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.within;

import dev.ucxjava.bench.compare.Ratio.Result;
import java.util.List;
import org.junit.jupiter.api.Test;

/** The way from raw output to a ratio. */
class ResultsTest {
  private static final Contender OURS = new Contender.StartUp("ours");
  private static final Contender LOW = new Contender.StartUp("low");
  private static final Contender HIGH = new Contender.StartUp("high");
  private static final List<Figure> FIGURES =
      List.of(figure(OURS, 4.0), figure(LOW, 2.0), figure(HIGH, 16.0));

  @Test
  void aFigureIsTheMedianOfItsRounds() {
    assertThat(figure(OURS, 9.0, 1.0, 2.0))
        .extracting(Figure::median, Figure::min, Figure::max)
        .containsExactly(2.0, 1.0, 9.0);
    assertThat(figure(OURS, 9.0, 1.0, 2.0, 4.0).median()).isEqualTo(3.0);
  }

  @Test
  void aRatioIsAgainstTheBestRival() {
    assertThat(Ratio.of(OURS, LOW, HIGH).at(8, Metric.LATENCY, FIGURES))
        .contains(new Result("ours / low", 8, 2));
    assertThat(Ratio.of(OURS, LOW, HIGH).at(8, Metric.RATE, FIGURES))
        .contains(new Result("ours / high", 8, 0.25));
    assertThat(Ratio.speedUp(OURS, LOW, HIGH).at(8, Metric.LATENCY, FIGURES))
        .contains(new Result("low / ours", 8, 0.5));
  }

  @Test
  void onlyGrowthComparesAcrossSizes() {
    var figures =
        List.of(figure(LOW, 1.0), figure(OURS, 4.0), Figure.of("ours", 64, "", List.of(6.0)));
    assertThat(Ratio.growth(OURS).at(64, Metric.LATENCY, figures))
        .contains(new Result("ours / itself at 8 B", 64, 1.5));
    assertThat(Ratio.growth(OURS).at(8, Metric.LATENCY, figures)).isEmpty();
    assertThat(Ratio.of(OURS, LOW).at(64, Metric.LATENCY, figures)).isEmpty();
  }

  @Test
  void whatWasNotMeasuredHasNoRatio() {
    assertThat(Ratio.of(OURS, LOW).at(8, Metric.LATENCY, FIGURES.subList(0, 1))).isEmpty();
    assertThat(Ratio.of(OURS, LOW).at(8, Metric.LATENCY, FIGURES.subList(1, 3))).isEmpty();
  }

  @Test
  void everyRatioNamesContendersOfItsRow() {
    for (Row row : Rows.ALL) {
      List<String> names = row.contenders().stream().map(Contender::name).toList();
      assertThat(names).doesNotHaveDuplicates();
      for (Ratio ratio : row.ratios()) {
        assertThat(names)
            .contains(ratio.subject().name())
            .containsAll(ratio.rivals().stream().map(Contender::name).toList());
      }
    }
  }

  @Test
  void readsPerftestsOverallMeanFromTheColumnWithMoreDigits() {
    var fast =
        PerftestOutput.parse(
            "+---+\n   9000  0.100  0.300  0.123  25.4  61.8  3333333  8103728  {cpml|proto} tag_send eager short sysv/memory 74.3 MB/s 0.10 us\n");
    assertThat(fast.nanosPerMessage()).isCloseTo(123.4, within(0.01));
    assertThat(fast.transport()).isEqualTo("sysv/memory");
    assertThat(PerftestOutput.parse("   2  1.000  2.000  400000.500  2560.00  2560.00  2  2\n"))
        .isEqualTo(new PerftestOutput(400_000_500, "not told"));
    assertThatThrownBy(() -> PerftestOutput.parse("UCX ERROR no device"))
        .hasMessageContaining("no device");
  }

  private static Figure figure(Contender contender, Double... rounds) {
    return Figure.of(contender.name(), 8, "tcp/lo", List.of(rounds));
  }
}
