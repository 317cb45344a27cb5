package dev.ucxjava.faults;

import static org.assertj.core.api.Assertions.assertThat;

import dev.ucxjava.Wire;
import dev.ucxjava.testing.Host;
import dev.ucxjava.testing.Route;
import dev.ucxjava.testing.Waits;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.locks.LockSupport;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Two hosts, with a link that can lose packets without a word to their sender. */
class PartitionTest extends Site {
  private static final Duration TIMEOUT = Duration.ofSeconds(2);

  private final Host serverHost = newHost();
  private final Host clientHost = newHost();
  private Peer server;
  private Peer client;

  @ParameterizedTest
  @CsvSource({"SOCKET, socket", "TCP, tcp"})
  void bothSidesGiveUpAndReconnectOnceItHeals(Route route, String lane) {
    String connect = "connect 10.0.1.1 " + startOn(route, "listen 10.0.1.1");
    client.tell(connect);
    client.tell("stream 100000");
    LockSupport.parkNanos(Rounds.random().nextInt(20_000_000));

    loseAll();

    assertThat(client.ask("echo")).contains("PeerFailedException", "peerTimeout");
    assertThat(server.process.awaitLine("ended")).contains("PeerFailedException", "peerTimeout");
    heal();
    assertThatItTalksBy(lane, connect);
  }

  @Test
  void aLiveSocketDoesNotHideALaneThatIsCutOff() {
    String port = startOn(Route.TCP, "listen 10.0.1.1");
    assertThatItTalksBy("tcp", "connect 10.0.1.1 " + port);

    loseAllBut(port);

    assertThat(client.ask("echo")).contains("PeerFailedException");
    assertThat(server.process.awaitLine("ended")).contains("PeerFailedException");
    heal();
    assertThatItTalksBy("tcp", "connect 10.0.1.1 " + port);
  }

  /** UCX's own default would block the worker in {@code connect(2)} for minutes. */
  @Test
  void aLaneThatIsCutOffFromTheStartGivesWayToTheSocket() {
    String port = startOn(Route.TCP, "listen 10.0.1.1");
    loseAllBut(port);

    assertThatItTalksBy("socket", "connect 10.0.1.1 " + port);

    heal();
    assertThatItTalksBy("tcp", "connect 10.0.1.1 " + port);
  }

  @Test
  void aPartitionDuringTheHandshakeEndsItOnBothSides(@TempDir Path folder) throws IOException {
    Path admit = folder.resolve("admit");
    String connect =
        "connect 10.0.1.1 " + startOn(Route.SOCKET, "listen-and-hesitate 10.0.1.1 " + admit);
    client.process.writeLine(connect);
    server.process.awaitLine("knocked");

    loseAll();
    assertThat(serverHoldsASocket()).isTrue();
    Files.createFile(admit);

    assertThat(client.answer()).contains("ConnectFailedException", "no answer");
    Waits.until("the server gives the client up", () -> !serverHoldsASocket());
    heal();
    assertThatItTalksBy("socket", connect);
  }

  /** Starts both sides, and returns the port that the server's command opens. */
  private String startOn(Route route, String listen) {
    serverHost.link(1, clientHost);
    server = start(serverHost, Peer.prepare(route, Wire.MANAGED, TIMEOUT, TIMEOUT.plus(TIMEOUT)));
    client = start(clientHost, Peer.prepare(route, Wire.MANAGED, TIMEOUT, TIMEOUT.plus(TIMEOUT)));
    return server.ask(listen);
  }

  private void assertThatItTalksBy(String lane, String connect) {
    client.tell(connect);
    client.tell("echo");
    assertThat(client.ask("lane")).isEqualTo(lane);
  }

  private boolean serverHoldsASocket() {
    return !serverHost.run("ss -Htn state established").isBlank();
  }

  private void loseAllBut(String port) {
    addRule("tcp sport " + port + " accept");
    addRule("tcp dport " + port + " accept");
    loseAll();
  }

  private void loseAll() {
    addRule("meta l4proto tcp drop");
  }

  private void addRule(String rule) {
    List.of(serverHost, clientHost).forEach(host -> host.rule("filter", "input", rule));
  }

  private void heal() {
    List.of(serverHost, clientHost).forEach(Host::dropRules);
  }
}
