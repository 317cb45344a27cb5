package dev.ucxjava.bench.report;

import static java.util.stream.Collectors.joining;

import java.math.BigDecimal;
import java.math.MathContext;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.stream.IntStream;

/** Rows of cells under a header, as aligned Markdown or as CSV. */
public final class Table {
  private static final MathContext THREE_DIGITS = new MathContext(3);

  private final List<List<String>> rows = new ArrayList<>();

  public Table(List<String> header) {
    rows.add(List.copyOf(header));
  }

  public Table(String... header) {
    this(List.of(header));
  }

  /** Three significant digits, more than a timing can claim, and never an exponent. */
  public static String rounded(double value) {
    if (!Double.isFinite(value) || value == 0) {
      return value == 0 ? "0" : String.valueOf(value);
    }
    return new BigDecimal(value).round(THREE_DIGITS).toPlainString();
  }

  public void add(Object... cells) {
    rows.add(Arrays.stream(cells).map(Table::plain).toList());
  }

  public String markdown() {
    int[] widths = IntStream.range(0, rows.getFirst().size()).map(this::width).toArray();
    List<String> lines = new ArrayList<>();
    for (List<String> row : rows) {
      lines.add(
          IntStream.range(0, widths.length)
              .mapToObj(i -> row.get(i) + " ".repeat(widths[i] - row.get(i).length()))
              .collect(joining(" | ", "| ", " |")));
    }
    lines.add(
        1, Arrays.stream(widths).mapToObj(n -> "-".repeat(n + 2)).collect(joining("|", "|", "|")));
    return String.join("\n", lines) + "\n";
  }

  public String csv() {
    return rows.stream()
        .map(row -> row.stream().map(Table::quoted).collect(joining(",", "", "\n")))
        .collect(joining());
  }

  private int width(int column) {
    return rows.stream().mapToInt(row -> row.get(column).length()).max().orElseThrow();
  }

  private static String plain(Object cell) {
    return cell instanceof Double number
        ? BigDecimal.valueOf(number).toPlainString()
        : cell.toString();
  }

  private static String quoted(String cell) {
    boolean plain = cell.chars().noneMatch(c -> c == ',' || c == '"' || c == '\n');
    return plain ? cell : '"' + cell.replace("\"", "\"\"") + '"';
  }
}
