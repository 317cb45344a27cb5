package dev.ucxjava.faults;

import static org.assertj.core.api.Assertions.assertThat;

import dev.ucxjava.Wire;
import dev.ucxjava.testing.ChildProcess;
import dev.ucxjava.testing.Prerequisites;
import dev.ucxjava.testing.Route;
import dev.ucxjava.testing.Waits;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Objects;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Two processes in network namespaces of their own, with a link that can lose every packet. */
class PartitionTest {
  private static final Duration TIMEOUT = Duration.ofSeconds(2);

  private Peer server;
  private Peer client;

  @BeforeEach
  void link() {
    Prerequisites.root();
    Prerequisites.program("ip");
    Prerequisites.program("nsenter");
    try (var probe = ChildProcess.command(Prerequisites.program("unshare"), "-n", "true").start()) {
      Prerequisites.require(probe.awaitExit() == 0, "the right to make network namespaces");
    }
    var isolated =
        Peer.prepare(Route.TCP, Wire.MANAGED, TIMEOUT, TIMEOUT.multipliedBy(2))
            .env("UCX_NET_DEVICES", "link0")
            // UCX finds its devices in /sys, which shows the namespace that mounted it.
            .under(
                "unshare", "-n", "-m", "sh", "-c", "mount -t sysfs sysfs /sys && exec \"$@\"", "-");
    server = new Peer(isolated);
    client = new Peer(isolated);
    server.process.awaitLine("started");
    client.process.awaitLine("started");
    ip(
        server,
        "link add link0 address 02:00:00:00:00:01 type veth"
            + " peer name link0 address 02:00:00:00:00:02 netns "
            + client.process.pid());
    ip(server, "address add 10.0.0.1/24 dev link0");
    ip(client, "address add 10.0.0.2/24 dev link0");
    ip(server, "link set link0 up");
    ip(client, "link set link0 up");
    Waits.until("the link is up", () -> isUp(server) && isUp(client));
  }

  @AfterEach
  void killPeers() {
    Stream.of(server, client).filter(Objects::nonNull).forEach(Peer::kill);
  }

  @Test
  void bothSidesGiveUpAndReconnectOnceItHeals() {
    String connect = "connect 10.0.0.1 " + server.ask("listen 10.0.0.1");
    client.tell(connect);
    client.tell("stream 100000");
    LockSupport.parkNanos(Rounds.random().nextInt(20_000_000));

    partition(true);

    assertThat(client.ask("echo")).contains("PeerFailedException", "peerTimeout");
    assertThat(server.process.awaitLine("ended")).contains("PeerFailedException", "peerTimeout");
    partition(false);
    client.tell(connect);
    client.tell("echo");
  }

  /** UCX's own default would block the worker in {@code connect(2)} for minutes. */
  @Test
  void aPartitionDuringTheHandshakeBlocksNeitherWorker(@TempDir Path folder) throws IOException {
    Path admit = folder.resolve("admit");
    client.process.writeLine(
        "connect 10.0.0.1 " + server.ask("listen-and-hesitate 10.0.0.1 " + admit));
    server.process.awaitLine("knocked");

    partition(true);
    Files.createFile(admit);

    assertThat(client.answer()).contains("ConnectFailedException");
    Waits.until("the server gives the client up", () -> server.ask("endpoints").equals("0"));
  }

  /** Sends each side's packets to a hardware address that nobody has, so no error comes back. */
  private void partition(boolean cut) {
    String neighbour = "neigh replace 10.0.0.%d lladdr 02:00:00:00:00:%02d dev link0 nud permanent";
    ip(server, neighbour.formatted(2, cut ? 99 : 2));
    ip(client, neighbour.formatted(1, cut ? 99 : 1));
  }

  private static boolean isUp(Peer peer) {
    return ip(peer, "link show link0").contains("state UP");
  }

  private static String ip(Peer within, String arguments) {
    String command = "nsenter -n -t " + within.process.pid() + " ip " + arguments;
    return ChildProcess.command(command.split(" ")).run();
  }
}
