package dev.ucxjava.testing;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.BufferedReader;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;

/**
 * A process that a test starts and talks to. Every wait has a limit, a failed wait reports all that
 * the child printed, and closing kills the child.
 */
public final class ChildProcess implements AutoCloseable {
  private static final Duration DEFAULT_TIMEOUT = Duration.ofSeconds(30);

  /** The signals that tests send. */
  public enum Signal {
    STOP,
    CONT,
    HUP,
    INT,
    TERM,
    KILL
  }

  private final Process process;
  private final StringBuffer stdout = new StringBuffer();
  private final StringBuffer stderr = new StringBuffer();
  // An empty element marks the end of the output.
  private final BlockingQueue<Optional<String>> unreadLines = new LinkedBlockingQueue<>();
  private final List<Thread> readers;

  private ChildProcess(Process process) {
    this.process = process;
    readers =
        List.of(
            read(process.inputReader(UTF_8), stdout, unreadLines::add),
            read(process.errorReader(UTF_8), stderr, _ -> {}));
  }

  /** Prepares a JVM with this one's class path and choice of UCX, and with native access. */
  public static Builder java(Class<?> mainClass, String... arguments) {
    var builder =
        command(
            Path.of(System.getProperty("java.home"), "bin", "java").toString(),
            "-XX:+UseSerialGC",
            // Most children end before the second compiler's work would pay.
            "-XX:TieredStopAtLevel=1",
            "-XX:-UsePerfData",
            "-ea",
            "--enable-native-access=ALL-UNNAMED",
            "-cp",
            System.getProperty("java.class.path"));
    for (String name : System.getProperties().stringPropertyNames()) {
      if (name.startsWith("ucxjava.")) {
        builder.property(name, System.getProperty(name));
      }
    }
    builder.arguments.add(mainClass.getName());
    builder.arguments.addAll(List.of(arguments));
    return builder;
  }

  /** Prepares any command. */
  public static Builder command(String... command) {
    return new Builder(List.of(command));
  }

  public long pid() {
    return process.pid();
  }

  public boolean isAlive() {
    return process.isAlive();
  }

  /** All that the child has written to standard output, awaited or not. */
  public String stdout() {
    return stdout.toString();
  }

  /** All that the child has written to standard error. */
  public String stderr() {
    return stderr.toString();
  }

  /** Skips to the next line of standard output that starts with {@code prefix}, and returns it. */
  public String awaitLine(String prefix) {
    return awaitLine(prefix, DEFAULT_TIMEOUT);
  }

  /** As {@link #awaitLine(String)}, with a chosen limit. */
  public String awaitLine(String prefix, Duration timeout) {
    String goal = "a line starting with \"" + prefix + "\"";
    long deadline = System.nanoTime() + timeout.toNanos();
    try {
      for (long left = timeout.toNanos(); left > 0; left = deadline - System.nanoTime()) {
        Optional<String> line = unreadLines.poll(left, TimeUnit.NANOSECONDS);
        if (line == null) {
          break;
        }
        if (line.isEmpty()) {
          unreadLines.add(line);
          joinReaders();
          throw failure("ended its output without " + goal);
        }
        if (line.get().startsWith(prefix)) {
          return line.get();
        }
      }
    } catch (InterruptedException e) {
      throw interrupted(goal);
    }
    throw failure("did not print " + goal + " within " + timeout);
  }

  /** Waits for the child to end and for its output to be collected; returns its exit status. */
  public int awaitExit() {
    return awaitExit(DEFAULT_TIMEOUT);
  }

  /** As {@link #awaitExit()}, with a chosen limit. */
  public int awaitExit(Duration timeout) {
    try {
      if (!process.waitFor(timeout)) {
        throw failure("did not exit within " + timeout);
      }
      joinReaders();
      return process.exitValue();
    } catch (InterruptedException e) {
      throw interrupted("its exit");
    }
  }

  /** Waits for exit status 0 and returns the standard output. */
  public String awaitSuccess() {
    return awaitSuccess(DEFAULT_TIMEOUT);
  }

  /** As {@link #awaitSuccess()}, with a chosen limit. */
  public String awaitSuccess(Duration timeout) {
    int status = awaitExit(timeout);
    if (status != 0) {
      throw failure("exited with status " + status);
    }
    return stdout();
  }

  /** Writes a line to the child's standard input. */
  public void writeLine(String line) {
    try {
      process.outputWriter(UTF_8).append(line).append('\n').flush();
    } catch (IOException e) {
      throw failure("no longer reads its input (" + e + ")");
    }
  }

  /** Ends the child's standard input. */
  public void closeInput() {
    try {
      process.getOutputStream().close();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  /** Sends a signal to the child alone. */
  public void signal(Signal signal) {
    // The pid of a child that has ended may by now be another process's.
    if (!process.isAlive()) {
      throw failure("had ended before " + signal + " was sent");
    }
    command("sh", "-c", "kill -s " + signal + " " + pid()).run();
  }

  /** Kills the child and its descendants, and waits until the child is gone. */
  @Override
  public void close() {
    if (process.isAlive()) {
      List<ProcessHandle> descendants = process.descendants().toList();
      // Through the handle, because Process.destroyForcibly would discard unread output.
      process.toHandle().destroyForcibly();
      descendants.forEach(ProcessHandle::destroyForcibly);
    }
    process.onExit().orTimeout(DEFAULT_TIMEOUT.toSeconds(), TimeUnit.SECONDS).join();
  }

  private void joinReaders() throws InterruptedException {
    for (Thread reader : readers) {
      reader.join(Duration.ofSeconds(5));
    }
  }

  private AssertionError interrupted(String goal) {
    Thread.currentThread().interrupt();
    return failure("was still awaited for " + goal + " when the test was interrupted");
  }

  private AssertionError failure(String what) {
    return new AssertionError(
        "Child %d %s%n--- stdout%n%s--- stderr%n%s".formatted(pid(), what, stdout, stderr));
  }

  private static Thread read(
      BufferedReader reader, StringBuffer transcript, Consumer<Optional<String>> lines) {
    Runnable task =
        () -> {
          try (reader) {
            for (String line = reader.readLine(); line != null; line = reader.readLine()) {
              transcript.append(line + "\n");
              lines.accept(Optional.of(line));
            }
          } catch (IOException e) {
            transcript.append("[unreadable: " + e + "]\n");
          }
          lines.accept(Optional.empty());
        };
    return Thread.ofPlatform().daemon().name("child-output").start(task);
  }

  /** The command line and environment of a child. */
  public static final class Builder {
    private final ProcessBuilder process = new ProcessBuilder();
    private final List<String> commandAndOptions;
    private final List<String> arguments = new ArrayList<>();

    private Builder(List<String> command) {
      commandAndOptions = new ArrayList<>(command);
      env("UCX_NET_DEVICES", "lo");
    }

    /** Sets an environment variable. */
    public Builder env(String name, String value) {
      process.environment().put(name, value);
      return this;
    }

    /** Removes an environment variable. */
    public Builder withoutEnv(String name) {
      process.environment().remove(name);
      return this;
    }

    /** Adds JVM options. The later of two settings wins. */
    public Builder jvmOptions(String... options) {
      commandAndOptions.addAll(List.of(options));
      return this;
    }

    /** Removes the JVM options that start with {@code prefix}. */
    public Builder withoutJvmOption(String prefix) {
      commandAndOptions.removeIf(option -> option.startsWith(prefix));
      return this;
    }

    /** Sets a system property of a child JVM. */
    public Builder property(String name, String value) {
      return jvmOptions("-D" + name + "=" + value);
    }

    /** Runs the child under another command, such as {@code ip netns exec NAME}. */
    public Builder under(String... wrapper) {
      commandAndOptions.addAll(0, List.of(wrapper));
      return this;
    }

    /** Sets the working directory. */
    public Builder directory(Path directory) {
      process.directory(directory.toFile());
      return this;
    }

    /** Starts the child. May be called again, for another. */
    public ChildProcess start() {
      var command = new ArrayList<>(commandAndOptions);
      command.addAll(arguments);
      try {
        return new ChildProcess(process.command(command).start());
      } catch (IOException e) {
        throw new UncheckedIOException(e);
      }
    }

    /** Runs the child to a successful end and returns its standard output. */
    public String run() {
      try (var child = start()) {
        return child.awaitSuccess();
      }
    }
  }
}
