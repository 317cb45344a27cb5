package dev.ucxjava.protocol;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.ucxjava.internal.log.Log;
import dev.ucxjava.testing.Waits;
import java.io.ByteArrayOutputStream;
import java.io.PrintStream;

/** What is logged until it is closed. The tests' SLF4J provider writes to standard error. */
final class CapturedLog implements AutoCloseable {
  private final PrintStream standardError = System.err;
  private final ByteArrayOutputStream bytes = new ByteArrayOutputStream();

  CapturedLog() {
    System.setErr(new PrintStream(bytes, true, UTF_8));
  }

  String text() {
    return bytes.toString(UTF_8);
  }

  /** Fails with the first stack trace, or the name of an exception, that has been logged. */
  void requireNoException() throws InterruptedException {
    Log.flush();
    assertThat(text().lines().dropWhile(line -> !line.contains("Exception")).limit(20)).isEmpty();
  }

  void await(String part) {
    Waits.until("the log says: " + part, () -> text().contains(part));
  }

  @Override
  public void close() {
    System.setErr(standardError);
  }
}
