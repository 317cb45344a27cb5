package dev.ucxjava.bench.compare;

import static java.util.stream.Collectors.toMap;

import dev.ucxjava.Configuration;
import dev.ucxjava.Configuration.Option;
import dev.ucxjava.Context;
import dev.ucxjava.cli.Failure;
import dev.ucxjava.cli.transfer.UcxOptions;
import dev.ucxjava.internal.loader.UcxLibrary;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.TreeMap;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The one UCX that all contenders run on.
 *
 * @param libraries the folder that holds {@code libucp.so.0}
 * @param perftest its {@code ucx_perftest}, if it has one
 */
record Installation(Path libraries, Optional<Path> perftest, String version) {
  private static final String LIBRARY_PATH = "ucxjava.library.path";

  /** The build's UCX, as the {@code ucx-java} script names it. The bundled copy has no programs. */
  private static final String BUILD_PREFIX = "UCXJAVA_BUILD_UCX";

  /** Loads the UCX under that prefix, or else the one that the other commands would use. */
  static Installation load(@Nullable Path prefix) {
    String built = System.getenv(BUILD_PREFIX);
    boolean configured =
        System.getProperty(LIBRARY_PATH) != null || System.getenv("UCX_JAVA_LIBRARY_PATH") != null;
    Path chosen = prefix == null && !configured && built != null ? Path.of(built) : prefix;
    if (chosen != null) {
      System.setProperty(LIBRARY_PATH, librariesOf(chosen).toAbsolutePath().toString());
    }
    UcxLibrary library = UcxLibrary.load();
    Path libraries = Objects.requireNonNull(library.path().getParent());
    // As in PREFIX/lib, or Debian's PREFIX/lib/x86_64-linux-gnu.
    Stream<Path> prefixes =
        chosen != null ? Stream.of(chosen) : Stream.of("..", "../..").map(libraries::resolve);
    Optional<Path> perftest =
        prefixes
            .map(folder -> folder.resolve("bin/ucx_perftest"))
            .filter(Files::isExecutable)
            .findFirst();
    return new Installation(libraries, perftest, library.version().toString());
  }

  /** The options that the library would set beside these. */
  Map<String, String> libraryDefaults(Map<String, String> settings) {
    try (Context context = UcxOptions.builder(settings).build()) {
      return context.configuration().changed().stream()
          .filter(option -> option.source() == Configuration.Source.LIBRARY)
          .collect(toMap(Option::key, Option::value, (first, _) -> first, TreeMap::new));
    }
  }

  private static Path librariesOf(Path prefix) {
    return Stream.of("lib", "lib64", "lib/x86_64-linux-gnu", "lib/aarch64-linux-gnu")
        .map(prefix::resolve)
        .filter(folder -> Files.exists(folder.resolve("libucp.so.0")))
        .findFirst()
        .orElseThrow(() -> Failure.wrongUsage(prefix + " holds no lib/libucp.so.0"));
  }
}
