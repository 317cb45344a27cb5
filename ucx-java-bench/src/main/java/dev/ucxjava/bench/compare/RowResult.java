package dev.ucxjava.bench.compare;

import static java.util.stream.Collectors.joining;

import dev.ucxjava.bench.report.Table;
import dev.ucxjava.cli.Sizes;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;

/**
 * What came of a row.
 *
 * @param targets always empty; readers of version 1 of the JSON expect the field
 */
record RowResult(
    String name,
    String title,
    String unit,
    List<Figure> figures,
    List<Ratio.Result> ratios,
    List<String> targets,
    List<String> failures) {
  /** With more sizes than this, each gets one line, and each contender a column. */
  private static final int FEW_SIZES = 2;

  static RowResult of(Row row, List<Figure> figures, List<String> failures) {
    List<Ratio.Result> ratios = new ArrayList<>();
    for (long size : row.sizes()) {
      row.ratios().forEach(ratio -> ratio.at(size, row.metric(), figures).ifPresent(ratios::add));
    }
    return new RowResult(
        row.name(),
        row.title(),
        row.metric().unit,
        List.copyOf(figures),
        ratios,
        List.of(),
        List.copyOf(failures));
  }

  boolean isSweep() {
    return sizes().size() > FEW_SIZES;
  }

  List<String> contenders() {
    return figures.stream().map(Figure::contender).distinct().toList();
  }

  Stream<Figure> figuresOf(String contender) {
    return figures.stream().filter(figure -> figure.contender().equals(contender));
  }

  String text() {
    return "### "
        + name
        + ": "
        + title
        + ", in "
        + unit
        + "\n\n"
        + (isSweep() ? bySize() : byContender()).markdown()
        + failures.stream().map(failure -> "\nFailed: " + failure + "\n").collect(joining());
  }

  private List<Long> sizes() {
    return figures.stream().map(Figure::size).distinct().toList();
  }

  private Table byContender() {
    Table table = new Table("Contender", "Size", "Median", "Range", "Transport");
    for (Figure figure : figures) {
      table.add(
          figure.contender(),
          Sizes.format(figure.size()),
          Table.rounded(figure.median()),
          figure.range(),
          figure.transport());
    }
    return table;
  }

  private Table bySize() {
    Table table = new Table(Stream.concat(Stream.of("Size"), contenders().stream()).toList());
    for (long size : sizes()) {
      Stream<String> cells = contenders().stream().map(contender -> cell(contender, size));
      table.add(Stream.concat(Stream.of(Sizes.format(size)), cells).toArray());
    }
    Stream<String> transports =
        contenders().stream()
            .map(
                contender ->
                    figuresOf(contender).map(Figure::transport).distinct().collect(joining(", ")));
    table.add(Stream.concat(Stream.of("Transport"), transports).toArray());
    return table;
  }

  private String cell(String contender, long size) {
    return figuresOf(contender)
        .filter(figure -> figure.size() == size)
        .map(figure -> Table.rounded(figure.median()) + " (" + figure.range() + ")")
        .findAny()
        .orElse("");
  }
}
