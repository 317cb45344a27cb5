package dev.ucxjava.faults;

import static dev.ucxjava.testing.Waits.await;
import static java.lang.foreign.MemorySegment.NULL;
import static org.assertj.core.api.Assertions.assertThat;

import dev.ucxjava.Buffer;
import dev.ucxjava.TagFilter;
import dev.ucxjava.testing.Bytes;
import dev.ucxjava.testing.Pair;
import dev.ucxjava.testing.Waits;
import java.io.OutputStream;
import java.io.PrintStream;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Semaphore;
import java.util.function.Consumer;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

/** What the library says when something is stuck, and appenders that misbehave. */
class LoggingTest {
  private static final Duration SOON = Duration.ofMillis(100);

  private final PrintStream standardError = System.err;
  private final StringBuffer log = new StringBuffer();

  @AfterEach
  void restoreStandardError() {
    System.setErr(standardError);
  }

  @Test
  void aLongWaitIsReportedBesideTheMessageThatItMissed() {
    appendWith(_ -> {});
    try (var pair = new Pair(builder -> builder.stallWarning(SOON))) {
      missEachOther(pair);

      Waits.until("the warning is logged", () -> log.indexOf("unmatched") >= 0);
      String peer = "127.0.0.1:" + pair.server.remoteAddress().orElseThrow().getPort();
      for (String text : List.of(log.toString(), pair.serverWorker.dump())) {
        assertThat(text)
            .containsPattern("receive with tag 0xb from " + peer + ", .*for \\d+\\.\\d s")
            .containsPattern("5 bytes with tag 0xa from " + peer + ", unmatched");
      }
    }
  }

  @Test
  void aBlockedCallbackIsReportedWithItsStack() {
    appendWith(_ -> {});
    var release = new Semaphore(0);
    try (var pair = new Pair()) {
      pair.server.receive(1).thenAccept(Buffer::close).thenRun(release::acquireUninterruptibly);
      pair.client.send(1, NULL);
      Waits.until("the stack is logged", () -> log.indexOf("acquireUninterruptibly") >= 0);
      release.release();
    }
  }

  @Test
  void anAppenderMayUseTheWorkerBlockCloseItAndThrow() {
    var release = new Semaphore(0);
    var blocked = new CompletableFuture<Void>();
    var closed = new CompletableFuture<Void>();
    try (var pair = new Pair(builder -> builder.stallWarning(SOON))) {
      Peer.serveEchoes(pair.serverWorker);
      appendWith(
          text -> {
            if (text.contains("unmatched") && !blocked.isDone()) {
              Peer.echo(pair.client).join().close();
              blocked.complete(null);
              release.acquireUninterruptibly();
              pair.serverWorker.close();
              closed.complete(null);
              throw new IllegalStateException("thrown by a test's appender");
            }
          });
      missEachOther(pair);

      await(blocked);
      await(Peer.echo(pair.client)).close();
      release.release();
      await(closed);
      var stalled = pair.clientWorker.receive(0xc);
      Waits.until("logging goes on", () -> log.indexOf("tag 0xc") >= 0);
      assertThat(stalled.cancel(true)).isTrue();
    }
  }

  private static void missEachOther(Pair pair) {
    pair.client.send(0xa, Bytes.of("hello"));
    Waits.until("it has arrived", () -> pair.server.probe(TagFilter.ANY).isPresent());
    pair.server.receive(0xb);
  }

  /** The tests' SLF4J provider writes to whatever standard error is at the time. */
  private void appendWith(Consumer<String> appender) {
    System.setErr(
        new PrintStream(OutputStream.nullOutputStream()) {
          @Override
          public void println(String line) {
            log.append(line).append('\n');
            appender.accept(line);
          }

          @Override
          public void println(Object line) {
            println(String.valueOf(line));
          }
        });
  }
}
