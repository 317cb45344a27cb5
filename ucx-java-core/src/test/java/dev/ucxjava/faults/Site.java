package dev.ucxjava.faults;

import dev.ucxjava.Wire;
import dev.ucxjava.testing.ChildProcess;
import dev.ucxjava.testing.Host;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.AfterEach;

/** The base of tests that build hosts and run programs on them, all of which end with the test. */
abstract class Site {
  /** Free on every host, as a test has them to itself. */
  static final int PORT = 7000;

  private final List<Peer> programs = new ArrayList<>();
  private final List<Host> hosts = new ArrayList<>();

  @AfterEach
  final void demolish() {
    programs.forEach(Peer::kill);
    hosts.forEach(Host::close);
  }

  final Host newHost() {
    hosts.add(new Host());
    return hosts.getLast();
  }

  final Peer start(Host host, ChildProcess.Builder program) {
    programs.add(new Peer(host.enter(program)));
    return programs.getLast();
  }

  /** A {@link TenantMain}, which has done nothing yet. */
  static ChildProcess.Builder tenant() {
    return ChildProcess.java(TenantMain.class).jvmOptions("-Xmx128m");
  }

  final Peer withWorker(Host host) {
    return withWorker(host, tenant(), Wire.MANAGED);
  }

  final Peer withWorker(Host host, ChildProcess.Builder tenant, Wire wire) {
    Peer peer = start(host, tenant);
    peer.tell("context");
    peer.tell("worker " + wire);
    return peer;
  }

  static Peer listening(Peer server, String address) {
    server.tell("listen " + address + " " + PORT);
    return server;
  }

  /** Connects, has messages of several sizes echoed, and returns the lane that they took. */
  static String laneTo(Peer client, String address) {
    client.tell("connect " + address + " " + PORT);
    return client.ask("exchange");
  }
}
