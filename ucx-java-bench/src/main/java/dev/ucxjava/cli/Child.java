package dev.ucxjava.cli;

import java.io.BufferedReader;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.Queue;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.TimeUnit;

/**
 * Another process, usually this same program. Every wait for it has a limit, and closing kills it.
 * A child of this program also ends by itself when its parent is gone.
 */
public final class Child implements AutoCloseable {
  private static final Duration TIME_TO_DIE = Duration.ofSeconds(10);

  private final Process process;
  private final Queue<String> transcript = new ConcurrentLinkedQueue<>();

  /** An empty element marks the end of the output. */
  private final BlockingQueue<Optional<String>> unread = new LinkedBlockingQueue<>();

  private final Thread reader;

  private Child(Process process) {
    this.process = process;
    this.reader = Thread.ofPlatform().daemon().name("child-output").unstarted(this::read);
  }

  /**
   * Prepares this program, with this JVM's class path, compilers, choice of UCX and standard error.
   */
  public static ProcessBuilder self(List<String> jvmOptions, List<String> arguments) {
    List<String> command = new ArrayList<>();
    command.add(Path.of(System.getProperty("java.home"), "bin", "java").toString());
    command.addAll(List.of("--enable-native-access=ALL-UNNAMED", "-XX:-UsePerfData"));
    for (String name : System.getProperties().stringPropertyNames()) {
      if (name.startsWith("ucxjava.") || name.startsWith("org.slf4j.")) {
        command.add("-D" + name + "=" + System.getProperty(name));
      }
    }
    for (String option : ProcessHandle.current().info().arguments().orElse(new String[0])) {
      if (option.startsWith("-XX:TieredStopAtLevel=")) {
        command.add(option);
      }
    }
    command.add("-D" + ParentWatch.PARENT_PID + "=" + ProcessHandle.current().pid());
    command.addAll(jvmOptions);
    command.addAll(List.of("-cp", System.getProperty("java.class.path"), Main.class.getName()));
    command.addAll(arguments);
    return new ProcessBuilder(command).redirectError(ProcessBuilder.Redirect.INHERIT);
  }

  public static Child start(ProcessBuilder builder) {
    try {
      Child child = new Child(builder.start());
      child.reader.start();
      return child;
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  public long pid() {
    return process.pid();
  }

  /** All that it has written to standard output so far. */
  public String output() {
    return String.join("", transcript);
  }

  /** Skips to the next line that starts with the prefix, and returns the rest of that line. */
  public String awaitLine(String prefix, Duration limit) {
    long deadline = System.nanoTime() + limit.toNanos();
    try {
      for (long left = limit.toNanos(); left > 0; left = deadline - System.nanoTime()) {
        Optional<String> line = unread.poll(left, TimeUnit.NANOSECONDS);
        if (line != null && line.isEmpty()) {
          unread.add(line);
          throw endedEarly();
        }
        if (line != null && line.get().startsWith(prefix)) {
          return line.get().substring(prefix.length());
        }
      }
    } catch (InterruptedException e) {
      throw Failure.interrupted(toString());
    }
    throw Failure.timedOut(
        "%s did not print '%s' within %s".formatted(this, prefix.strip(), Durations.format(limit)));
  }

  /** Its exit status, once all its output is read; empty if it still runs after the limit. */
  public OptionalInt awaitExit(Duration limit) {
    try {
      if (!process.waitFor(limit)) {
        return OptionalInt.empty();
      }
      reader.join(TIME_TO_DIE);
      return OptionalInt.of(process.exitValue());
    } catch (InterruptedException e) {
      throw Failure.interrupted(toString());
    }
  }

  /** Fails the command unless it exits with status 0 within the limit. */
  public void awaitSuccess(Duration limit) {
    int status =
        awaitExit(limit)
            .orElseThrow(
                () -> Failure.timedOut(this + " did not end within " + Durations.format(limit)));
    if (status != 0) {
      throw endedEarly();
    }
  }

  /** Writes a line to its standard input; false if it no longer reads. */
  public boolean tell(String line) {
    try {
      process.outputWriter().append(line).append('\n').flush();
      return true;
    } catch (IOException e) {
      return false;
    }
  }

  @Override
  public void close() {
    // Through the handle, as Process.destroyForcibly would discard unread output.
    process.toHandle().destroyForcibly();
    awaitExit(TIME_TO_DIE);
  }

  @Override
  public String toString() {
    return "process " + pid();
  }

  private void read() {
    try (BufferedReader lines = process.inputReader()) {
      for (String line = lines.readLine(); line != null; line = lines.readLine()) {
        transcript.add(line + "\n");
        unread.add(Optional.of(line));
      }
    } catch (IOException e) {
      transcript.add("[unreadable: " + e.getMessage() + "]\n");
    }
    unread.add(Optional.empty());
  }

  /** The child has given its reason on standard error; its kind of failure becomes ours. */
  private Failure endedEarly() {
    int status = awaitExit(TIME_TO_DIE).orElse(Failure.FAILED);
    String message = this + " ended with status " + status;
    return switch (status) {
      case Failure.WRONG_USAGE -> Failure.wrongUsage(message);
      case Failure.TIMED_OUT -> Failure.timedOut(message);
      default -> Failure.failed(message);
    };
  }
}
