package dev.ucxjava.bench.compare;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.within;

import dev.ucxjava.bench.compare.Target.Verdict;
import java.util.List;
import org.junit.jupiter.api.Test;

/** The way from raw output to a verdict. */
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
  void aTargetIsHeldAgainstTheBestRival() {
    assertThat(Target.atMost(OURS, 2, LOW, HIGH).judge(FIGURES))
        .contains(new Verdict("ours / low", 8, 2, "at most", 2, true));
    assertThat(Target.atLeast(OURS, 1, LOW, HIGH).judge(FIGURES))
        .contains(new Verdict("ours / high", 8, 0.25, "at least", 1, false));
    assertThat(Target.faster(OURS, 3, LOW, HIGH).judge(FIGURES))
        .contains(new Verdict("low / ours", 8, 0.5, "at least", 3, false));
    assertThat(Target.atMost(OURS, 3).judge(FIGURES))
        .contains(new Verdict("ours", 8, 4, "at most", 3, false));
  }

  @Test
  void whatWasNotMeasuredHasNoVerdict() {
    assertThat(Target.atMost(OURS, 2, LOW).judge(FIGURES.subList(0, 1))).isEmpty();
    assertThat(Target.atMost(OURS, 2, LOW).judge(FIGURES.subList(1, 3))).isEmpty();
  }

  @Test
  void everyTargetNamesContendersOfItsRow() {
    for (Row row : Rows.ALL) {
      assertThat(row.contenders()).extracting(Contender::name).doesNotHaveDuplicates();
      assertThat(row.targets()).isNotEmpty();
      for (Target target : row.targets()) {
        assertThat(row.contenders()).contains(target.subject()).containsAll(target.rivals());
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
