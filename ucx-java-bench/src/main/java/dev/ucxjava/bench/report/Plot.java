package dev.ucxjava.bench.report;

import com.google.errorprone.annotations.FormatMethod;
import dev.ucxjava.cli.Sizes;
import java.math.BigDecimal;
import java.util.ArrayList;
import java.util.DoubleSummaryStatistics;
import java.util.List;
import java.util.Locale;
import java.util.function.DoubleUnaryOperator;
import java.util.stream.Stream;

/**
 * Lines against message size, as SVG.
 *
 * @param title what is plotted, with its unit
 * @param caption what it was measured on
 * @param logarithmic whether the vertical axis is; the horizontal one always is
 * @param lines at least one
 */
public record Plot(String title, String caption, boolean logarithmic, List<Line> lines) {
  private static final int WIDTH = 920;
  private static final int HEIGHT = 500;
  private static final int LEFT = 80;
  private static final int RIGHT = 700;
  private static final int TOP = 70;
  private static final int BOTTOM = 440;
  private static final int MOST_SIZE_LABELS = 13;

  /** Okabe and Ito's, which the colour-blind can tell apart. */
  private static final List<String> COLOURS =
      List.of(
          "#0072b2", "#d55e00", "#000000", "#999999", "#009e73", "#cc79a7", "#e69f00", "#56b4e9");

  /** A median, and the range of the rounds. */
  public record Point(long size, double value, double low, double high) {}

  public record Line(String name, boolean bold, List<Point> points) {}

  public String svg() {
    List<Long> sizes = points().map(Point::size).distinct().sorted().toList();
    List<Double> ticks = ticks();
    var x = axis(true, sizes.getFirst().doubleValue(), sizes.getLast().doubleValue(), LEFT, RIGHT);
    var y = axis(logarithmic, ticks.getFirst(), ticks.getLast(), BOTTOM, TOP);
    StringBuilder svg = new StringBuilder();
    add(
        svg,
        "<svg xmlns='http://www.w3.org/2000/svg' width='%d' height='%d' font-family='sans-serif' font-size='12'>",
        WIDTH,
        HEIGHT);
    add(svg, "<rect width='%d' height='%d' fill='white'/>", WIDTH, HEIGHT);
    add(svg, "<text x='%d' y='28' font-size='17'>%s</text>", LEFT, escaped(title));
    add(svg, "<text x='%d' y='48' fill='#555'>%s</text>", LEFT, escaped(caption));
    for (double tick : ticks) {
      double at = y.applyAsDouble(tick);
      rule(svg, LEFT, at, RIGHT, at, "#ddd");
      String label = new BigDecimal(Table.rounded(tick)).stripTrailingZeros().toPlainString();
      label(svg, LEFT - 8, at + 4, "end", label);
    }
    for (int i = 0; i < sizes.size(); i += Math.ceilDiv(sizes.size(), MOST_SIZE_LABELS)) {
      double at = x.applyAsDouble(sizes.get(i).doubleValue());
      rule(svg, at, TOP, at, BOTTOM, "#eee");
      label(
          svg,
          at,
          BOTTOM + 18,
          "middle",
          Sizes.format(sizes.get(i)).replace("iB", "").replace(" ", ""));
    }
    label(
        svg,
        (LEFT + RIGHT) / 2.0,
        BOTTOM + 42,
        "middle",
        "message size; medians, with bars from the least to the greatest round");
    // Backwards, so that the first lines lie on top.
    for (int i = lines.size() - 1; i >= 0; i--) {
      draw(svg, i, x, y);
    }
    return svg.append("</svg>\n").toString();
  }

  private void draw(StringBuilder svg, int index, DoubleUnaryOperator x, DoubleUnaryOperator y) {
    Line line = lines.get(index);
    String colour = COLOURS.get(index % COLOURS.size());
    List<String> corners = new ArrayList<>();
    for (Point point : line.points()) {
      double across = x.applyAsDouble((double) point.size());
      double up = y.applyAsDouble(point.value());
      corners.add(String.format(Locale.ROOT, "%.1f,%.1f", across, up));
      rule(
          svg, across, y.applyAsDouble(point.low()), across, y.applyAsDouble(point.high()), colour);
      add(svg, "<circle cx='%.1f' cy='%.1f' r='2.5' fill='%s'/>", across, up, colour);
    }
    int legend = TOP + 10 + 22 * index;
    String sample = (RIGHT + 20) + "," + legend + " " + (RIGHT + 48) + "," + legend;
    for (String path : List.of(String.join(" ", corners), sample)) {
      add(
          svg,
          "<polyline points='%s' fill='none' stroke='%s' stroke-width='%s'/>",
          path,
          colour,
          line.bold() ? "2.5" : "1.3");
    }
    label(svg, RIGHT + 56, legend + 4, "start", line.name());
  }

  /** Round values from below the least figure to above the greatest; at least two. */
  private List<Double> ticks() {
    DoubleSummaryStatistics range =
        points()
            .flatMap(point -> Stream.of(point.low(), point.high()))
            .mapToDouble(v -> v)
            .summaryStatistics();
    double decade =
        Math.pow(10, Math.floor(Math.log10(logarithmic ? range.getMin() : range.getMax())));
    double step =
        range.getMax() < 2 * decade
            ? decade / 5
            : range.getMax() < 5 * decade ? decade / 2 : decade;
    List<Double> ticks = new ArrayList<>(List.of(logarithmic ? decade : 0));
    while (ticks.size() < 2 || ticks.getLast() < range.getMax()) {
      ticks.add(logarithmic ? ticks.getLast() * 10 : ticks.size() * step);
    }
    return ticks;
  }

  private Stream<Point> points() {
    return lines.stream().flatMap(line -> line.points().stream());
  }

  private static DoubleUnaryOperator axis(
      boolean logarithmic, double first, double last, int from, int to) {
    DoubleUnaryOperator scale = logarithmic ? Math::log : value -> value;
    double origin = scale.applyAsDouble(first);
    double span = scale.applyAsDouble(last) - origin;
    return value ->
        from + (to - from) * (span == 0 ? 0.5 : (scale.applyAsDouble(value) - origin) / span);
  }

  private static void rule(
      StringBuilder svg, double x1, double y1, double x2, double y2, String colour) {
    add(svg, "<line x1='%.1f' y1='%.1f' x2='%.1f' y2='%.1f' stroke='%s'/>", x1, y1, x2, y2, colour);
  }

  private static void label(StringBuilder svg, double x, double y, String anchor, String text) {
    add(svg, "<text x='%.1f' y='%.1f' text-anchor='%s'>%s</text>", x, y, anchor, escaped(text));
  }

  @FormatMethod
  private static void add(StringBuilder svg, String element, Object... values) {
    svg.append(String.format(Locale.ROOT, element, values)).append('\n');
  }

  private static String escaped(String text) {
    return text.replace("&", "&amp;").replace("<", "&lt;");
  }
}
