package dev.ucxjava.faults;

import static org.assertj.core.api.Assertions.assertThat;

import dev.ucxjava.Wire;
import dev.ucxjava.testing.ChildProcess;
import dev.ucxjava.testing.Host;
import dev.ucxjava.testing.Prerequisites;
import dev.ucxjava.testing.Waits;
import java.time.Duration;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** When something runs out, one operation fails and says why, and all works once there is room. */
class ExhaustionTest extends Site {
  private static final String HERE = "127.0.0.1";
  private static final String CROWD = "crowd " + HERE + " " + PORT + " ";
  private static final int MOST_DESCRIPTORS = 256;

  private final Host host = newHost();

  @ParameterizedTest
  @CsvSource({"MANAGED, all, sysv", "MANAGED, tcp, tcp", "PLAIN, all, sysv", "PLAIN, tcp, tcp"})
  void eachStepIsRefusedUntilItHasItsDescriptors(Wire wire, String transports, String lane) {
    listening(withWorker(host, tenant().env("UCX_TLS", transports), wire), HERE);
    Peer client = start(host, limited(transports));

    starve(client, "context");
    starve(client, "worker " + wire);
    starve(client, "connect " + HERE + " " + PORT);
    assertThat(client.ask("exchange")).isIn(lane, "socket");
    starve(client, "listen " + HERE + " 0");

    client.tell("free");
    assertThat(laneTo(client, HERE)).isEqualTo(lane);
  }

  @ParameterizedTest
  @CsvSource({"all, sysv", "self, socket", "tcp, tcp"})
  void aCrowdWaitsForAServerThatIsOutOfDescriptors(String transports, String lane) {
    Peer server = listening(withWorker(host, limited(transports), Wire.MANAGED), HERE);
    Peer clients = withWorker(host, tenant().env("UCX_TLS", transports), Wire.MANAGED);
    clients.tell("patient-worker");
    assertThat(laneTo(clients, HERE)).isEqualTo(lane);

    clients.tell(CROWD + 2 * MOST_DESCRIPTORS);

    awaitLog(server, "raise ulimit -n");
    Waits.until("the server rests", () -> rests(server));
    assertThat(clients.ask("settle PT0S")).contains("waiting=");
    assertThat(clients.ask("exchange")).isEqualTo(lane);
    clients.tell("disperse");
    awaitRoom(server);
    // A new worker, as this one's way through UCX is open already.
    clients.tell("worker MANAGED");
    assertThat(laneTo(clients, HERE)).isEqualTo(lane);
  }

  @ParameterizedTest
  @CsvSource({"all, sysv", "tcp, tcp"})
  void aPlainServerRejectsTheClientsThatItHasNoDescriptorsFor(String transports, String lane) {
    Prerequisites.ucxThatSurvivesChurn();
    Peer server = listening(withWorker(host, limited(transports), Wire.PLAIN), HERE);
    Peer clients = withWorker(host, tenant().env("UCX_TLS", transports), Wire.PLAIN);

    String outcomes = "";
    for (int count = 0; count < MOST_DESCRIPTORS; count += 32) {
      clients.tell(CROWD + 32);
      outcomes = clients.ask("settle PT20S");
    }

    assertThat(outcomes).contains(lane + "=", "is full").doesNotContain("waiting");
    awaitLog(server, "raise ulimit -n");
    clients.tell("disperse");
    awaitRoom(server);
    assertThat(laneTo(clients, HERE)).isEqualTo(lane);
  }

  /** UCX would check on its neighbour many times meanwhile, with no descriptor to do so. */
  @Test
  void aConnectionOutlastsATimeWithNoDescriptorAtAll() throws InterruptedException {
    var hasty = limited("all").env("UCX_KEEPALIVE_INTERVAL", "20ms");
    Peer server = listening(withWorker(host, hasty, Wire.MANAGED), HERE);
    Peer client = withWorker(host);
    assertThat(laneTo(client, HERE)).isEqualTo("sysv");

    server.tell("leave 0");
    Thread.sleep(300);

    assertThat(client.ask("exchange")).isEqualTo("sysv");
  }

  @Test
  void neighboursUseTheSocketWhileSegmentsAreShort() {
    listening(withWorker(host), HERE);
    Peer client = withWorker(host);

    // Each side needs three.
    for (int segments = 0; segments < 6; segments++) {
      host.set("kernel/shmmni", segments);
      assertThat(laneTo(client, HERE)).as("with %d", segments).isEqualTo("socket");
      Waits.until("the segments are back", () -> !host.run("ipcs -m").contains("0x"));
    }

    assertThat(client.ask("slowdowns")).contains("System V", "shmmni");
    host.set("kernel/shmmni", 6);
    assertThat(laneTo(client, HERE)).isEqualTo("sysv");
  }

  @Test
  void aPlainWorkerIsRefusedWhileSegmentsAreShort() {
    Peer peer = withWorker(host);

    for (int segments = 0; segments < 2; segments++) {
      host.set("kernel/shmmni", segments);
      assertThat(peer.ask("worker PLAIN")).contains("System V", "shmmni");
    }

    host.set("kernel/shmmni", 4096);
    assertThatPlainWorkersTalk(peer);
  }

  @Test
  void aPlainWorkerIsRefusedWhileDevShmIsFull() {
    host.run("mount -t tmpfs -o size=64m none /dev/shm");
    Peer peer = withWorker(host);

    int made = 0;
    while (made < 24 && peer.ask("worker PLAIN").equals("ok")) {
      made++;
    }

    assertThat(made).isBetween(10, 16);
    assertThat(peer.ask("worker PLAIN")).contains("/dev/shm", "TLS=^posix");
    peer.tell("close");
    peer.tell("close");
    assertThatPlainWorkersTalk(peer);
  }

  @ParameterizedTest
  @CsvSource({"MANAGED, all, sysv", "MANAGED, self, socket", "PLAIN, all, sysv"})
  void whatFindsNoMemoryFailsAlone(Wire wire, String transports, String lane) {
    // More than the shared segment that the pool has mapped already.
    int size = 272 << 20;
    // Each arena of malloc's reserves address space, which the limit would then not see used.
    var tight = tenant().env("UCX_TLS", transports).env("MALLOC_ARENA_MAX", "1");
    Peer server = listening(withWorker(host, tight, wire), HERE);
    Peer client = withWorker(host, tenant().env("UCX_TLS", transports), wire);
    assertThat(laneTo(client, HERE)).isEqualTo(lane);

    long pid = server.process.pid();
    limitAddressSpace(pid, Long.toString(Processes.mappedBytes(pid) + size / 2));

    assertThat(server.ask("allocate " + size)).contains("cannot allocate");
    assertThat(server.ask("region " + size)).containsIgnoringCase("out of memory");
    server.process.writeLine("receive " + size);
    client.tell("send " + size);
    assertThat(server.answer()).contains("cannot allocate");
    assertThat(client.ask("exchange")).isEqualTo(lane);

    limitAddressSpace(pid, "unlimited");
    server.process.writeLine("receive " + size);
    client.tell("send " + size);
    assertThat(server.answer()).isEqualTo("ok");
  }

  private static ChildProcess.Builder limited(String transports) {
    return tenant()
        .env("UCX_TLS", transports)
        .under(Prerequisites.program("prlimit"), "--nofile=" + MOST_DESCRIPTORS);
  }

  /** Gives the command with ever more descriptors left, until it succeeds. */
  private static void starve(Peer peer, String command) {
    // The JVM needs a few to load classes from a folder.
    int fewest = 4;
    for (int spare = fewest; spare < MOST_DESCRIPTORS / 2; spare++) {
      peer.tell("leave " + spare);
      String answer = peer.ask(command);
      if (answer.equals("ok") && spare > fewest) {
        return;
      }
      assertThat(answer).as("%s with %d left", command, spare).contains("ulimit -n");
    }
    throw new AssertionError(command + " never had enough");
  }

  private static void assertThatPlainWorkersTalk(Peer peer) {
    peer.tell("worker PLAIN");
    listening(peer, HERE);
    peer.tell("worker PLAIN");
    assertThat(laneTo(peer, HERE)).isEqualTo("sysv");
  }

  private static void awaitLog(Peer peer, String text) {
    Waits.until("it logs " + text, () -> peer.process.stderr().contains(text));
  }

  /** Until the crowd's sockets are closed, those that still waited to be accepted too. */
  private void awaitRoom(Peer server) {
    Waits.until(
        "the server has let the crowd go",
        () ->
            host.run("ss -Htn 'sport = " + PORT + "'").lines().count() <= 1
                && Processes.descriptors(server.process.pid()) < MOST_DESCRIPTORS / 2);
  }

  /** Whether it uses under a tenth of a core. */
  private static boolean rests(Peer peer) {
    var process = ProcessHandle.of(peer.process.pid()).orElseThrow();
    Duration before = process.info().totalCpuDuration().orElseThrow();
    long end = System.nanoTime() + Duration.ofMillis(400).toNanos();
    Waits.until("the time is up", () -> System.nanoTime() > end);
    return process.info().totalCpuDuration().orElseThrow().minus(before).toMillis() < 40;
  }

  private static void limitAddressSpace(long pid, String bytes) {
    ChildProcess.command(Prerequisites.program("prlimit"), "--pid=" + pid, "--as=" + bytes + ":")
        .run();
  }
}
