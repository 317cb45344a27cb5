package dev.ucxjava.testing;

import static org.junit.jupiter.api.Assumptions.abort;

import dev.ucxjava.UcxInstallation;
import java.io.File;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.stream.Stream;
import org.junit.jupiter.api.Assumptions;

/**
 * What some tests need from the machine. A missing prerequisite skips the test with a message,
 * unless {@code CI=true}: there it fails the test, so that CI cannot pass by skipping.
 */
public final class Prerequisites {
  private Prerequisites() {}

  /** Requires a C compiler and returns its path. */
  public static String compiler() {
    return program("cc");
  }

  /** Requires a program on the {@code PATH} and returns its path. */
  public static String program(String name) {
    var found =
        Stream.of(System.getenv().getOrDefault("PATH", "").split(File.pathSeparator))
            .map(folder -> Path.of(folder, name))
            .filter(file -> Files.isRegularFile(file) && Files.isExecutable(file))
            .findFirst();
    require(found.isPresent(), name + " on the PATH");
    return found.orElseThrow().toString();
  }

  /**
   * Skips a test that opens sockets just as others close, even in CI. An older UCX passes a closed
   * socket's late event to its successor and aborts, as it does if a peer leaves during its set-up;
   * see docs/failure.md.
   */
  public static void ucxThatSurvivesChurn() {
    Assumptions.assumeTrue(
        UcxInstallation.load().version().atLeast(1, 22),
        "UCX before 1.22 may abort when a socket's number is reused at once");
  }

  /** Requires that the tests run as root. */
  public static void root() {
    try {
      require(Files.getAttribute(Path.of("/proc/self"), "unix:uid").equals(0), "root");
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  /** Requires an installed locale with a decimal comma and returns its name, for {@code LC_ALL}. */
  public static String decimalCommaLocale() {
    String name = "de_DE.UTF-8";
    String point =
        ChildProcess.command(program("locale"), "decimal_point").env("LC_ALL", name).run();
    require(point.strip().equals(","), "the locale " + name);
    return name;
  }

  /** Requires anything else; {@code what} completes the sentence "This test needs". */
  public static void require(boolean present, String what) {
    if (present) {
      return;
    }
    String message = "This test needs " + what;
    if (Boolean.parseBoolean(System.getenv("CI"))) {
      throw new AssertionError(message + ", which CI must provide");
    }
    abort(message);
  }
}
