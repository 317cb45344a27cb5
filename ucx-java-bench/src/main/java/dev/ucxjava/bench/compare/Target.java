package dev.ucxjava.bench.compare;

import dev.ucxjava.bench.report.Table;
import java.math.BigDecimal;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;

/**
 * What the library aims for.
 *
 * @param subject the contender that is judged
 * @param rivals those whose best it is held against; none if the limit is absolute
 */
record Target(Contender subject, Kind kind, double limit, List<Contender> rivals) {
  enum Kind {
    /** The subject's figure, over the least of the rivals', is at most the limit. */
    AT_MOST,
    /** The subject's figure, over the greatest of the rivals', is at least the limit. */
    AT_LEAST,
    /** The least of the rivals' times, over the subject's, is at least the limit. */
    FASTER
  }

  /** A target and how it came out, at one size. */
  record Verdict(String measure, long size, double value, String bound, double limit, boolean met) {
    String target() {
      return bound + " " + BigDecimal.valueOf(limit).stripTrailingZeros().toPlainString();
    }

    String result() {
      return Table.rounded(value);
    }
  }

  static Target atMost(Contender subject, double limit, Contender... rivals) {
    return new Target(subject, Kind.AT_MOST, limit, List.of(rivals));
  }

  static Target atLeast(Contender subject, double limit, Contender... rivals) {
    return new Target(subject, Kind.AT_LEAST, limit, List.of(rivals));
  }

  static Target faster(Contender subject, double factor, Contender... rivals) {
    return new Target(subject, Kind.FASTER, factor, List.of(rivals));
  }

  /** Judges figures of one size; empty if the subject, or every rival, was not measured. */
  Optional<Verdict> judge(List<Figure> figures) {
    Optional<Figure> own = figures.stream().filter(figure -> is(figure, subject)).findAny();
    if (rivals.isEmpty()) {
      return own.map(figure -> verdict(figure.contender(), figure.size(), figure.median()));
    }
    Comparator<Figure> ascending = Comparator.comparingDouble(Figure::median);
    Optional<Figure> best =
        figures.stream()
            .filter(figure -> rivals.stream().anyMatch(rival -> is(figure, rival)))
            .min(kind == Kind.AT_LEAST ? ascending.reversed() : ascending);
    return own.flatMap(
        ours -> best.map(rival -> kind == Kind.FASTER ? ratio(rival, ours) : ratio(ours, rival)));
  }

  private Verdict ratio(Figure over, Figure under) {
    return verdict(
        over.contender() + " / " + under.contender(), over.size(), over.median() / under.median());
  }

  private Verdict verdict(String measure, long size, double value) {
    return kind == Kind.AT_MOST
        ? new Verdict(measure, size, value, "at most", limit, value <= limit)
        : new Verdict(measure, size, value, "at least", limit, value >= limit);
  }

  private static boolean is(Figure figure, Contender contender) {
    return figure.contender().equals(contender.name());
  }
}
