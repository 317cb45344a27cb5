package dev.ucxjava.bench.compare;

import dev.ucxjava.cli.Sizes;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;

/**
 * Two figures of a row that are worth dividing.
 *
 * @param rivals those whose best the subject is set against
 */
record Ratio(Contender subject, Kind kind, List<Contender> rivals) {
  enum Kind {
    /** The subject's figure over the rival's. */
    OVER_RIVAL,
    /** The rival's time over the subject's. */
    SPEED_UP,
    /** The subject's figure over its own at the row's first size. */
    GROWTH
  }

  /** How a ratio came out, at one size. */
  record Result(String measure, long size, double value) {}

  static Ratio of(Contender subject, Contender... rivals) {
    return new Ratio(subject, Kind.OVER_RIVAL, List.of(rivals));
  }

  static Ratio speedUp(Contender subject, Contender... rivals) {
    return new Ratio(subject, Kind.SPEED_UP, List.of(rivals));
  }

  static Ratio growth(Contender subject) {
    return new Ratio(subject, Kind.GROWTH, List.of());
  }

  /** Empty if either of its two figures is not among those of the row. */
  Optional<Result> at(long size, Metric metric, List<Figure> figures) {
    return figures.stream()
        .filter(figure -> figure.size() == size && is(figure, subject))
        .findAny()
        .flatMap(
            own ->
                switch (kind) {
                  case OVER_RIVAL -> best(size, metric, figures).map(rival -> divide(own, rival));
                  case SPEED_UP -> best(size, metric, figures).map(rival -> divide(rival, own));
                  case GROWTH -> growthOf(own, figures);
                });
  }

  private Optional<Figure> best(long size, Metric metric, List<Figure> figures) {
    Comparator<Figure> ascending = Comparator.comparingDouble(Figure::median);
    return figures.stream()
        .filter(figure -> figure.size() == size)
        .filter(figure -> rivals.stream().anyMatch(rival -> is(figure, rival)))
        .min(metric == Metric.RATE ? ascending.reversed() : ascending);
  }

  private Optional<Result> growthOf(Figure own, List<Figure> figures) {
    return figures.stream()
        .filter(figure -> is(figure, subject))
        .findFirst()
        .filter(first -> first.size() != own.size())
        .map(first -> divide(own, "itself at " + Sizes.format(first.size()), first));
  }

  private static Result divide(Figure over, Figure under) {
    return divide(over, under.contender(), under);
  }

  private static Result divide(Figure over, String nameOfUnder, Figure under) {
    return new Result(
        over.contender() + " / " + nameOfUnder, over.size(), over.median() / under.median());
  }

  private static boolean is(Figure figure, Contender contender) {
    return figure.contender().equals(contender.name());
  }
}
