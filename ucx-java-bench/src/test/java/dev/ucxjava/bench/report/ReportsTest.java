package dev.ucxjava.bench.report;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.PrintWriter;
import java.io.StringReader;
import java.io.StringWriter;
import java.util.List;
import javax.xml.parsers.DocumentBuilderFactory;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.w3c.dom.Element;
import org.w3c.dom.NodeList;
import org.xml.sax.InputSource;

class ReportsTest {
  @Test
  void aTableAlignsItsMarkdownAndQuotesItsCsv() {
    Table table = new Table("who", "n");
    table.add("C, \"tuned\"", 2.5e7);
    assertThat(table.markdown())
        .isEqualTo(
            """
            | who        | n        |
            |------------|----------|
            | C, "tuned" | 25000000 |
            """);
    assertThat(table.csv()).isEqualTo("who,n\n\"C, \"\"tuned\"\"\",25000000\n");
  }

  @Test
  void roundsToThreeDigits() {
    assertThat(List.of(0.0, 0.12345, 123456.0))
        .map(Table::rounded)
        .containsExactly("0", "0.123", "123000");
  }

  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void aPlotIsXmlWithLargerValuesHigherUp(boolean logarithmic) throws Exception {
    var points =
        List.of(new Plot.Point(64, 0.2, 0.1, 0.3), new Plot.Point(1 << 30, 900, 800, 1001));
    String svg =
        new Plot("a < b", "c & d", logarithmic, List.of(new Plot.Line("ours", true, points))).svg();
    Element root =
        DocumentBuilderFactory.newInstance()
            .newDocumentBuilder()
            .parse(new InputSource(new StringReader(svg)))
            .getDocumentElement();
    assertThat(root.getTextContent()).contains("a < b", "c & d", "ours", "64B", "1G");
    NodeList dots = root.getElementsByTagName("circle");
    assertThat(dots.getLength()).isEqualTo(2);
    assertThat(number(dots, 1, "cx")).isGreaterThan(number(dots, 0, "cx"));
    assertThat(number(dots, 1, "cy")).isPositive().isLessThan(number(dots, 0, "cy"));
  }

  @Test
  void theProgressBarErasesItselfAndKeepsOutOfLogs() {
    assertThat(barOutput(true)).contains("[############............] 50% 8 B").endsWith("\r\033[K");
    assertThat(barOutput(false)).isEmpty();
  }

  private static String barOutput(boolean terminal) {
    StringWriter out = new StringWriter();
    try (ProgressBar bar = new ProgressBar(new PrintWriter(out), terminal)) {
      bar.show(0.5, "8 B");
    }
    return out.toString();
  }

  private static double number(NodeList elements, int index, String attribute) {
    return Double.parseDouble(((Element) elements.item(index)).getAttribute(attribute));
  }
}
