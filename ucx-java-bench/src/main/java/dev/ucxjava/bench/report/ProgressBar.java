package dev.ucxjava.bench.report;

import java.io.IOException;
import java.io.PrintWriter;
import java.nio.file.Files;
import java.nio.file.Path;

/** One line that is drawn over again and again, and only on a terminal. */
public final class ProgressBar implements AutoCloseable {
  private static final int WIDTH = 24;
  private static final String CLEAR_LINE = "\r\033[K";

  private final PrintWriter terminal;
  private final boolean shown;

  ProgressBar(PrintWriter terminal, boolean shown) {
    this.terminal = terminal;
    this.shown = shown;
  }

  public static ProgressBar onStandardError(PrintWriter standardError) {
    return new ProgressBar(standardError, standardErrorIsTerminal());
  }

  public void show(double fraction, String activity) {
    int filled = (int) (fraction * WIDTH);
    draw(
        "["
            + "#".repeat(filled)
            + ".".repeat(WIDTH - filled)
            + "] "
            + (int) (fraction * 100)
            + "% "
            + activity);
  }

  /** Erases it until it is next shown. */
  public void hide() {
    draw("");
  }

  @Override
  public void close() {
    hide();
  }

  private void draw(String line) {
    if (shown) {
      terminal.print(CLEAR_LINE + line);
      terminal.flush();
    }
  }

  /** {@link System#console()} would ask about standard output, which is often redirected. */
  private static boolean standardErrorIsTerminal() {
    try {
      String device = Files.readSymbolicLink(Path.of("/proc/self/fd/2")).toString();
      return device.startsWith("/dev/pts/") || device.startsWith("/dev/tty");
    } catch (IOException e) {
      return false;
    }
  }
}
