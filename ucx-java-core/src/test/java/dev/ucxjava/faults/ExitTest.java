package dev.ucxjava.faults;

import static dev.ucxjava.testing.Waits.failureOf;
import static org.assertj.core.api.Assertions.assertThat;

import dev.ucxjava.Endpoint;
import dev.ucxjava.PeerFailedException;
import dev.ucxjava.testing.Route;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Processes that end with nothing closed and traffic running both ways. */
class ExitTest {
  @ParameterizedTest
  @CsvSource({"SHARED_MEMORY,true", "SHARED_MEMORY,false", "TCP,true", "TCP,false"})
  @Timeout(value = 30, unit = TimeUnit.MINUTES)
  void theEndIsSilentAndThePeerIsTold(Route route, boolean bySystemExit) {
    try (var server = new Server(route)) {
      for (int round = 0; round < Rounds.of("exits", 1); round++) {
        try (var peer = new Peer(route)) {
          peer.ask("listen 127.0.0.1");
          Endpoint endpoint = peer.connectTo(server);
          var sink = new Sink(endpoint, 100_000);
          var echoes = CompletableFuture.runAsync(() -> echoUntilFailure(endpoint));
          peer.tell("stream 100000");
          sink.awaitMore(20);

          if (bySystemExit) {
            peer.process.writeLine("exit");
          } else {
            peer.process.closeInput();
          }

          assertThat(peer.process.awaitSuccess().lines())
              .allMatch(line -> line.equals("started") || line.startsWith("= "));
          assertThat(peer.process.stderr()).isEmpty();
          assertThat(failureOf(sink.ended)).isInstanceOf(PeerFailedException.class);
          assertThat(failureOf(echoes)).isInstanceOf(PeerFailedException.class);
        }
      }
    }
  }

  private static void echoUntilFailure(Endpoint endpoint) {
    while (true) {
      Peer.echo(endpoint).join().close();
    }
  }
}
