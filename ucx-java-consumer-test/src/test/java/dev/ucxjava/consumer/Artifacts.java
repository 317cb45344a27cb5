package dev.ucxjava.consumer;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** What this build has packaged. */
final class Artifacts {
  static final String VERSION = System.getProperty("consumer.version");
  static final Path CHECKOUT = Path.of("..").toAbsolutePath().normalize();

  private Artifacts() {}

  /** The modules that the BOM lists. */
  static List<String> published() throws IOException {
    String bom = Files.readString(CHECKOUT.resolve("ucx-java-bom/pom.xml"));
    return Pattern.compile("<artifactId>(.*)</artifactId>")
        .matcher(bom.substring(bom.indexOf("<dependencies>"), bom.indexOf("</dependencies>")))
        .results()
        .map(match -> match.group(1))
        .toList();
  }

  /** A module's jar; the suffix is empty or such as {@code -sources}. */
  static Path jar(String module, String suffix) {
    return CHECKOUT.resolve(module + "/target/" + module + "-" + VERSION + suffix + ".jar");
  }

  /**
   * Makes a local Maven repository with these artifacts installed. The user's own never sees them,
   * and lends its downloads through links.
   */
  static void installInto(Path repository) throws IOException {
    Path downloads = Path.of(System.getProperty("consumer.downloads"));
    link(downloads, repository, "dev");
    if (Files.exists(downloads.resolve("dev"))) {
      link(downloads.resolve("dev"), repository.resolve("dev"), "ucxjava");
    }
    install(CHECKOUT.resolve("pom.xml"), repository, "ucx-java-parent", ".pom");
    install(CHECKOUT.resolve("ucx-java-bom/pom.xml"), repository, "ucx-java-bom", ".pom");
    for (String module : published()) {
      install(CHECKOUT.resolve(module + "/pom.xml"), repository, module, ".pom");
      install(jar(module, ""), repository, module, ".jar");
    }
  }

  /** Removes the links, of each of which JUnit would warn as it cleans up. */
  static void unlink(Path repository) throws IOException {
    try (Stream<Path> entries = Files.walk(repository, 2)) {
      for (Path link : entries.filter(Files::isSymbolicLink).toList()) {
        Files.delete(link);
      }
    }
  }

  private static void install(Path file, Path repository, String module, String extension)
      throws IOException {
    Path folder = Files.createDirectories(repository.resolve("dev/ucxjava", module, VERSION));
    Files.copy(file, folder.resolve(module + "-" + VERSION + extension));
  }

  private static void link(Path from, Path into, String except) throws IOException {
    Files.createDirectories(into);
    try (Stream<Path> entries = Files.list(from)) {
      for (Path entry : entries.filter(each -> !each.endsWith(except)).toList()) {
        Files.createSymbolicLink(into.resolve(entry.getFileName()), entry);
      }
    }
  }
}
