package dev.ucxjava.bench.compare;

import static java.util.stream.Collectors.joining;

import dev.ucxjava.bench.report.Format;
import dev.ucxjava.bench.report.Machine;
import dev.ucxjava.bench.report.Plot;
import dev.ucxjava.bench.report.Table;
import dev.ucxjava.cli.Sizes;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;

/** All that a run of {@code bench compare} found. */
record Comparison(
    Machine machine,
    Map<String, String> settings,
    Map<String, String> ourSettings,
    List<RowResult> rows)
    implements Format.Report {
  private static final double GIB_PER_SECOND_AT_A_BYTE_PER_MICROSECOND = 1e6 / (1 << 30);

  @Override
  public String text() {
    return heading() + rows.stream().map(row -> "\n" + row.text()).collect(joining()) + ratios();
  }

  String heading() {
    return machine + "\nSettings for all: " + settings + "\nOur settings: " + ourSettings + "\n";
  }

  String ratios() {
    if (rows.stream().allMatch(row -> row.ratios().isEmpty())) {
      return "";
    }
    Table table = new Table("Row", "Size", "Measure", "Of", "Ratio");
    for (RowResult row : rows) {
      for (Ratio.Result ratio : row.ratios()) {
        table.add(
            row.name(),
            Sizes.format(ratio.size()),
            ratio.measure(),
            row.unit(),
            Table.rounded(ratio.value()));
      }
    }
    return "\n### Ratios\n\n" + table.markdown();
  }

  @Override
  public Table figures() {
    Table table =
        new Table("row", "size", "contender", "transport", "unit", "median", "min", "max");
    for (RowResult row : rows) {
      for (Figure figure : row.figures()) {
        table.add(
            row.name(),
            figure.size(),
            figure.contender(),
            figure.transport(),
            row.unit(),
            figure.median(),
            figure.min(),
            figure.max());
      }
    }
    return table;
  }

  /** By file name: latency and bandwidth, for each row that timed a sweep of sizes. */
  Map<String, Plot> plots() {
    Map<String, Plot> plots = new LinkedHashMap<>();
    for (RowResult row : rows) {
      if (row.isSweep() && row.unit().equals(Metric.LATENCY.unit)) {
        plots.put(
            row.name() + "-latency.svg",
            plot(row, "One-way latency, in microseconds", true, Comparison::latency));
        plots.put(
            row.name() + "-bandwidth.svg",
            plot(row, "Ping-pong bandwidth, in GiB/s", false, Comparison::bandwidth));
      }
    }
    return plots;
  }

  private Plot plot(
      RowResult row, String title, boolean logarithmic, Function<Figure, Plot.Point> point) {
    List<String> names = row.contenders();
    List<Plot.Line> lines =
        names.stream()
            .map(
                name ->
                    new Plot.Line(
                        name,
                        name.equals(names.getFirst()),
                        row.figuresOf(name).map(point).toList()))
            .toList();
    return new Plot(title, machine.toString(), logarithmic, lines);
  }

  private static Plot.Point latency(Figure figure) {
    return new Plot.Point(figure.size(), figure.median(), figure.min(), figure.max());
  }

  private static Plot.Point bandwidth(Figure figure) {
    double scale = figure.size() * GIB_PER_SECOND_AT_A_BYTE_PER_MICROSECOND;
    return new Plot.Point(
        figure.size(), scale / figure.median(), scale / figure.max(), scale / figure.min());
  }
}
