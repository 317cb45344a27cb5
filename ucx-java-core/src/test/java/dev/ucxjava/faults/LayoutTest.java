package dev.ucxjava.faults;

import static org.assertj.core.api.Assertions.assertThat;

import dev.ucxjava.Wire;
import dev.ucxjava.internal.lane.ucx.Hubs;
import dev.ucxjava.testing.Host;
import dev.ucxjava.testing.Prerequisites;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** On default settings the managed wire connects wherever a socket does, and by the best lane. */
class LayoutTest extends Site {
  private static final String SHARED_MEMORY = "sysv";
  private static final String SOCKET = "socket";

  private final Host near = newHost();

  /** CI runs this on UCX 1.20 too, whose TCP transport finds no route on loopback. */
  @Test
  void loopback() {
    listening(withWorker(near), "127.0.0.1");

    assertThat(laneTo(withWorker(near), "127.0.0.1")).isEqualTo(SHARED_MEMORY);
  }

  @Test
  void aListenerOnTheIpv6WildcardServesBothFamilies() {
    Host far = newHost();
    near.link(1, far);
    near.set("net/ipv6/bindv6only", 1);
    Peer server = listening(withWorker(near), "::");
    Peer local = withWorker(near);

    assertThat(laneTo(withWorker(far), "10.0.1.1")).isEqualTo(SOCKET);
    assertThat(server.ask("remote")).isEqualTo("10.0.1.2");
    assertThat(laneTo(local, "127.0.0.1")).isEqualTo(SHARED_MEMORY);
    assertThat(laneTo(local, "::1")).isEqualTo(SHARED_MEMORY);
  }

  @Test
  void aFirewallThatAdmitsOnlyTheListenersPort() {
    Host far = newHost();
    near.link(1, far);
    near.rule("filter", "input", "tcp dport != " + PORT + " drop");
    listening(withWorker(near), "0.0.0.0");

    assertThat(laneTo(withWorker(far), "10.0.1.1")).isEqualTo(SOCKET);
  }

  @Test
  void aClientThatAcceptsNoConnections() {
    Host far = newHost();
    near.link(1, far);
    far.rule("filter", "input", "tcp flags & (syn | ack) == syn drop");
    Peer server = listening(withWorker(near), "10.0.1.1");

    assertThat(laneTo(withWorker(far), "10.0.1.1")).isEqualTo(SOCKET);
    assertThat(server.ask("exchange")).isEqualTo(SOCKET);
  }

  @Test
  void aClientBehindNat() {
    Host router = newHost();
    Host home = behind(router);
    router.rule("nat", "postrouting", "oifname link1 masquerade");
    Peer server = listening(withWorker(near), "10.0.1.1");

    assertThat(laneTo(withWorker(home), "10.0.1.1")).isEqualTo(SOCKET);
    assertThat(server.ask("remote")).isEqualTo("10.0.1.2");
  }

  @Test
  void aContainersPublishedPort() {
    Host dock = newHost();
    Host container = behind(dock);
    dock.rule("nat", "prerouting", "tcp dport " + PORT + " dnat ip to 10.0.2.2:80");
    withWorker(container).tell("listen 0.0.0.0 80");

    assertThat(laneTo(withWorker(near), "10.0.1.2")).isEqualTo(SOCKET);
  }

  /** A worker's address names both networks, so each takes a turn at being the dead one. */
  @Test
  void aSecondNetworkThatDropsEverything() {
    Host far = newHost();
    near.link(1, far);
    near.link(2, far);
    Peer server = listening(withWorker(near), "0.0.0.0");
    String address = server.ask("publish");
    Peer client = withWorker(far);

    for (int dead = 1; dead <= 2; dead++) {
      near.dropRules();
      near.rule("filter", "input", "iifname link" + dead + " drop");

      assertThat(laneTo(client, "10.0." + (3 - dead) + ".1")).isEqualTo(SOCKET);
      client.tell("dial " + address);
      assertThat(client.ask("exchange")).isEqualTo(SOCKET);
      client.tell("hang-up");
    }
  }

  @Test
  void twoUsersOnOneHost() {
    // It may read root's files, as the build's are among them, but not attach root's memory.
    var ofNobody =
        tenant()
            .under(
                Prerequisites.program("setpriv"),
                "--reuid=65534",
                "--regid=65534",
                "--clear-groups",
                "--securebits=+no_setuid_fixup",
                "--inh-caps=+dac_read_search",
                "--ambient-caps=+dac_read_search");
    Peer server = listening(withWorker(near), "127.0.0.1");
    Peer client = withWorker(near, ofNobody, Wire.MANAGED);

    assertThat(laneTo(client, "127.0.0.1")).isEqualTo(SOCKET);
    client.tell("get " + server.ask("region 100000") + " 100000");
    assertThat(client.ask("slowdowns")).contains("TCP_WITHIN_HOST", "one user");
  }

  @Test
  void aHostWithNoSystemVMemoryToSpare() {
    near.set("kernel/shmall", 0);
    Peer server = listening(withWorker(near), "127.0.0.1");
    Peer client = withWorker(near);

    assertThat(laneTo(client, "127.0.0.1")).isEqualTo(SOCKET);
    client.tell("get " + server.ask("region 100000") + " 100000");
    assertThat(client.ask("slowdowns")).contains("FALLBACK_TO_SOCKET", "System V", "shmall");
  }

  @Test
  void theHostsOwnNameAtAnAddressOfNoDevice(@TempDir Path folder) throws IOException {
    Path hosts = Files.writeString(folder.resolve("hosts"), "127.0.1.1 near\n");
    near.run("echo near > /proc/sys/kernel/hostname; mount --bind " + hosts + " /etc/hosts");
    listening(withWorker(near), "near");
    Peer client = withWorker(near);

    assertThat(laneTo(client, "near")).isEqualTo(SHARED_MEMORY);
    assertThat(client.ask("remote")).isEqualTo("127.0.1.1");
    client.tell("worker PLAIN");
    assertThat(client.ask("listen near 0")).contains("none has 127.0.1.1");
  }

  @Test
  void aHostWith140Interfaces() {
    Host far = newHost();
    near.link(1, far);
    near.run(
        """
        for i in $(seq 140); do
          echo link add name in$i up type veth peer name out$i
          echo link set out$i up
          echo address add 10.8.$i.1/24 dev in$i
        done | ip -batch -
        """);
    Peer server = listening(withWorker(near), "0.0.0.0");
    Peer remote = withWorker(far);

    assertThat(laneTo(withWorker(near), "10.8.140.1")).isEqualTo(SHARED_MEMORY);
    assertThat(laneTo(remote, "10.0.1.1")).isEqualTo(SOCKET);
    remote.tell("dial " + server.ask("publish"));
    assertThat(remote.ask("exchange")).isEqualTo(SOCKET);
    assertThat(server.ask("worker PLAIN")).contains("NET_DEVICES");
  }

  @Test
  void aSandboxWithoutSys() {
    near.run("mount -t tmpfs none /sys");
    Peer server = listening(withWorker(near), "127.0.0.1");
    Peer client = withWorker(near);

    assertThat(laneTo(client, "127.0.0.1")).isEqualTo(SHARED_MEMORY);
    client.tell("dial " + server.ask("publish"));
    assertThat(client.ask("exchange")).isEqualTo(SHARED_MEMORY);
    server.tell("worker PLAIN");
    assertThat(server.ask("listen 127.0.0.1 0")).contains("/sys");
  }

  @Test
  void manyWorkersBesideASmallDevShm() {
    near.run("mount -t tmpfs -o size=64m none /dev/shm");
    listening(withWorker(near), "127.0.0.1");
    Peer clients = withWorker(near);

    for (int i = 0; i < Hubs.MOST_NEIGHBOURS; i++) {
      clients.tell("crowd 127.0.0.1 " + PORT + " 1");
      clients.tell("worker MANAGED");
    }

    assertThat(clients.ask("settle PT20S")).isEqualTo("{sysv=" + Hubs.MOST_NEIGHBOURS + "}");
    assertThat(laneTo(clients, "127.0.0.1")).isEqualTo(SOCKET);
    assertThat(clients.ask("slowdowns")).contains("shares memory with at most");
  }

  @Test
  void aListeningProcessHasOnePortOpenAndItsClientsHaveNone() {
    Host far = newHost();
    near.link(1, far);
    Peer server = listening(withWorker(near), "10.0.1.1");
    assertThat(near.openPorts()).containsExactly("10.0.1.1:" + PORT);

    assertThat(laneTo(withWorker(near), "10.0.1.1")).isEqualTo(SHARED_MEMORY);
    assertThat(laneTo(withWorker(far), "10.0.1.1")).isEqualTo(SOCKET);

    assertThat(near.openPorts()).containsExactly("10.0.1.1:" + PORT);
    assertThat(far.openPorts()).isEmpty();
    // UCX's own would show: it opens one on each device.
    server.tell("worker PLAIN");
    assertThat(near.openPorts()).hasSize(3);
  }

  /** A host at 10.0.2.2 whose only way to {@link #near} is that gateway. Near has no way back. */
  private Host behind(Host gateway) {
    Host inner = newHost();
    near.link(1, gateway);
    gateway.link(2, inner);
    gateway.set("net/ipv4/ip_forward", 1);
    inner.run("ip route add default via 10.0.2.1");
    return inner;
  }
}
