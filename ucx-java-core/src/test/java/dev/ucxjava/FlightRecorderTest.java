package dev.ucxjava;

import static dev.ucxjava.testing.Waits.await;
import static org.assertj.core.api.Assertions.assertThat;

import dev.ucxjava.testing.ChildProcess;
import dev.ucxjava.testing.Pair;
import dev.ucxjava.testing.Waits;
import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import jdk.jfr.Recording;
import jdk.jfr.consumer.RecordedEvent;
import jdk.jfr.consumer.RecordingFile;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class FlightRecorderTest {
  private static final int LARGE = 1 << 20;

  /** Causes every event. Given a file, it records them, from after its first connection. */
  static final class Eventful {
    public static void main(String[] arguments) throws Exception {
      try (Pair pair = new Pair(builder -> builder.stallWarning(Duration.ofMillis(100)))) {
        if (arguments.length == 0) {
          causeEvents(pair);
        } else {
          Recorded.causeEvents(pair, Path.of(arguments[0]));
        }
      }
      System.out.println("done");
    }

    static void causeEvents(Pair pair) {
      Endpoint client = await(pair.clientWorker.connect(pair.listener.localAddress()));
      Endpoint server = pair.nextAccepted();
      var received = server.receive(0xabc);
      Waits.until(
          "the receive has stalled",
          () -> pair.serverWorker.dump().matches("(?s).*for (0\\.[3-9]|[1-9]).*"));
      await(client.send(0xabc, MemorySegment.ofArray(new byte[LARGE])));
      await(received).close();
      client.close();
      await(server.closed());
      pair.client.abort();
      Waits.failureOf(pair.server.closed());
    }
  }

  /** Apart, so that the other runs never mention the recorder. */
  static final class Recorded {
    static void causeEvents(Pair pair, Path file) throws IOException {
      try (Recording recording = new Recording()) {
        recording.start();
        Eventful.causeEvents(pair);
        recording.dump(file);
      }
    }
  }

  @Test
  void aRecordingThatStartsLateGetsEveryEvent(@TempDir Path folder) throws IOException {
    Path file = folder.resolve("ucx.jfr");
    ChildProcess.java(Eventful.class, file.toString()).run();
    List<RecordedEvent> events = RecordingFile.readAllEvents(file);

    assertThat(named(events, "Connect"))
        .hasSize(2)
        .allSatisfy(
            event -> {
              assertThat(event.getString("peer")).startsWith("127.0.0.1:");
              assertThat(event.getString("transports")).contains("/memory");
              assertThat(event.getDuration("setUpTime")).isPositive();
            });
    assertThat(named(events, "Close"))
        .map(
            event ->
                event.getLong("bytesSent")
                    + " "
                    + event.getLong("bytesReceived")
                    + " "
                    + event.getBoolean("aborted"))
        .containsExactlyInAnyOrder(LARGE + " 0 false", "0 " + LARGE + " false", "0 0 true");
    assertThat(named(events, "Failure"))
        .map(event -> event.getString("exception"))
        .containsExactly("PeerFailedException");
    assertThat(named(events, "Stall"))
        .anySatisfy(
            event -> {
              assertThat(event.getString("what")).contains("receive with tag 0xabc");
              assertThat(event.getDuration("waited"))
                  .isGreaterThanOrEqualTo(Duration.ofMillis(100));
            });
    assertThat(named(events, "LargeCopy"))
        .singleElement()
        .satisfies(
            event -> {
              assertThat(event.getLong("size")).isEqualTo(LARGE);
              assertThat(event.getStackTrace().getFrames())
                  .anyMatch(frame -> frame.getMethod().getName().equals("causeEvents"));
            });
  }

  @Test
  void withoutARecordingNoEventIsLoaded() {
    String loaded = ChildProcess.java(Eventful.class).jvmOptions("-Xlog:class+load").run();

    assertThat(loaded.lines().filter(line -> line.contains("jfr")))
        .anyMatch(line -> line.contains("dev.ucxjava.internal.jfr.Flight "))
        .noneMatch(line -> line.contains("jfr.Event") || line.contains("jdk.jfr.internal"));
  }

  @Test
  void theBaseModuleIsRuntimeEnough() {
    assertThat(ChildProcess.java(Eventful.class).jvmOptions("--limit-modules", "java.base").run())
        .contains("done");
  }

  private static List<RecordedEvent> named(List<RecordedEvent> events, String name) {
    return events.stream()
        .filter(event -> event.getEventType().getName().equals("dev.ucxjava." + name))
        .toList();
  }
}
