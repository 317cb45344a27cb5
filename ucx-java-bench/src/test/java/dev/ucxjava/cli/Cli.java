package dev.ucxjava.cli;

import static org.assertj.core.api.Assertions.assertThat;

import dev.ucxjava.cli.transfer.ReadyLine;
import dev.ucxjava.testing.ChildProcess;
import java.time.Duration;

/** Runs the command line as a user does: in a process of its own, with no UCX variable. */
public final class Cli {
  /** Generous, as a loaded machine starts JVMs slowly. */
  public static final Duration LIMIT = Duration.ofSeconds(110);

  private Cli() {}

  /** The arguments are separated by spaces. */
  public static ChildProcess.Builder prepare(String arguments) {
    return ChildProcess.java(Main.class, arguments.strip().split(" +"))
        .withoutEnv("UCX_NET_DEVICES");
  }

  public static ChildProcess start(String arguments) {
    return prepare(arguments).start();
  }

  public static String run(String arguments) {
    try (ChildProcess child = start(arguments)) {
      return child.awaitSuccess(LIMIT);
    }
  }

  static String addressOf(ChildProcess listener) {
    return listener.awaitLine(ReadyLine.PREFIX).substring(ReadyLine.PREFIX.length());
  }

  /** Requires that status and no stack trace, and returns the standard error. */
  public static String awaitFailure(ChildProcess child, int status) {
    assertThat(child.awaitExit(LIMIT)).as(child::stderr).isEqualTo(status);
    assertThat(child.stderr()).doesNotContain("\tat ", "Exception");
    return child.stderr();
  }

  public static String fail(String arguments, int status) {
    try (ChildProcess child = start(arguments)) {
      return awaitFailure(child, status);
    }
  }
}
