package dev.ucxjava.examples;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Locale;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** Keeps the manual true to the code that the build compiles. */
class DocsTest {
  private static final Path ROOT = Path.of("..");
  private static final Pattern SNIPPET = Pattern.compile("```java\n(.*?)```", Pattern.DOTALL);
  private static final Pattern LINK = Pattern.compile("]\\((?!https?:)([^)#]+)[^)]*\\)");
  private static final Pattern SECTION_LINK = Pattern.compile("]\\((?!https?:)([^)]*#[^)]+)\\)");
  private static final Pattern HEADING = Pattern.compile("^#+ (.*)", Pattern.MULTILINE);

  private static final String TEST_SOURCES =
      filesUnder(ROOT, 1)
          .map(module -> module.resolve("src/test"))
          .filter(Files::isDirectory)
          .flatMap(folder -> filesUnder(folder, Integer.MAX_VALUE))
          .filter(file -> file.toString().endsWith(".java"))
          .map(file -> withoutSpaces(read(file)))
          .collect(joining());

  static Stream<Path> pages() {
    return Stream.concat(filesUnder(ROOT, 1), filesUnder(ROOT.resolve("docs"), 1))
        .filter(file -> file.toString().endsWith(".md"));
  }

  @ParameterizedTest
  @MethodSource("pages")
  void everySnippetStandsInATestOrExample(Path page) {
    assertThat(matches(SNIPPET, page))
        .filteredOn(snippet -> !TEST_SOURCES.contains(withoutSpaces(snippet)))
        .isEmpty();
  }

  @ParameterizedTest
  @MethodSource("pages")
  void everyLinkLeadsToAFile(Path page) {
    assertThat(matches(LINK, page))
        .filteredOn(target -> !Files.exists(page.resolveSibling(target)))
        .isEmpty();
  }

  @ParameterizedTest
  @MethodSource("pages")
  void everyLinkToASectionFindsItsHeading(Path page) {
    assertThat(matches(SECTION_LINK, page)).filteredOn(link -> !findsHeading(page, link)).isEmpty();
  }

  @Test
  void theReadmeHasAnExampleAndListsEveryPage() {
    Path readme = ROOT.resolve("README.md");
    assertThat(matches(SNIPPET, readme)).isNotEmpty();
    assertThat(matches(LINK, readme))
        .containsAll(
            pages()
                .filter(page -> !page.equals(readme))
                .map(page -> ROOT.relativize(page).toString())
                .toList());
  }

  private static boolean findsHeading(Path page, String link) {
    String[] parts = link.split("#", 2);
    return matches(HEADING, parts[0].isEmpty() ? page : page.resolveSibling(parts[0])).stream()
        .map(
            heading ->
                heading.toLowerCase(Locale.ROOT).replaceAll("[^\\w -]", "").replace(' ', '-'))
        .anyMatch(parts[1]::equals);
  }

  private static List<String> matches(Pattern pattern, Path page) {
    return pattern.matcher(read(page)).results().map(match -> match.group(1)).toList();
  }

  /** A page may break its lines for the reader, where the formatter would not. */
  private static String withoutSpaces(String code) {
    return code.replaceAll("\\s", "");
  }

  private static Stream<Path> filesUnder(Path folder, int depth) {
    try (Stream<Path> files = Files.walk(folder, depth)) {
      return files.toList().stream();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  private static String read(Path file) {
    try {
      return Files.readString(file);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
