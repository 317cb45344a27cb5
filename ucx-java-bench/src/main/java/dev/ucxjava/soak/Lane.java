package dev.ucxjava.soak;

import static java.lang.Integer.parseInt;

import dev.ucxjava.Endpoint;
import dev.ucxjava.Worker;
import dev.ucxjava.cli.Child;
import dev.ucxjava.cli.Failure;
import dev.ucxjava.cli.transfer.Summary;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.List;
import java.util.Random;
import java.util.Set;
import java.util.TreeSet;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.locks.LockSupport;

/** One peer process, the connection to it and the traffic on that; and the faults done to them. */
final class Lane implements AutoCloseable {
  static final Duration PEER_TIMEOUT = Duration.ofSeconds(5);

  private static final Duration PAUSE = Duration.ofMillis(40);
  private static final Duration SHORT_FREEZE = Duration.ofMillis(500);

  private final Worker worker;
  private final String peerTransports;
  private final Set<String> transports = new TreeSet<>();
  private final Echoes echoes;
  private final Random random;
  private Child peer;
  private Session session;

  /** Whether traffic runs without pauses, so that a fault meets a transfer. */
  private volatile boolean hurried;

  /** {@code traffic} ends, with the time, when the connection has. */
  private record Session(
      InetSocketAddress address, Endpoint endpoint, CompletableFuture<Long> traffic) {}

  Lane(Worker worker, String peerTransports, Echoes echoes, Random random) {
    this.worker = worker;
    this.peerTransports = peerTransports;
    this.echoes = echoes;
    this.random = random;
    this.peer = startPeer();
    this.session = connect(addressOf(peer));
  }

  /** Fails the command if the traffic has stopped although nothing was done to this lane. */
  void requireRunning() {
    if (session.traffic().isDone()) {
      session.traffic().join();
      SoakCommand.within(session.endpoint().closed(), "an end");
      throw Failure.failed("the traffic with " + peer + " stopped for no reason");
    }
  }

  /** Does it at a random moment, reconnects, and returns how long the traffic took to end. */
  Duration suffer(Fault fault) throws InterruptedException {
    hurried = true;
    Thread.sleep(PAUSE.plusMillis(random.nextInt(20)));
    requireRunning();
    long start = System.nanoTime();
    switch (fault) {
      case KILL -> peer.close();
      case SHORT_FREEZE, LONG_FREEZE -> signal("STOP");
      case ABORT -> session.endpoint().abort();
      case CLOSE -> {
        var _ = session.endpoint().closeAsync();
      }
    }
    hurried = false;
    if (fault == Fault.SHORT_FREEZE) {
      Thread.sleep(SHORT_FREEZE);
      signal("CONT");
      return Duration.ZERO;
    }
    long end = SoakCommand.within(session.traffic(), "the traffic after a fault");
    session.endpoint().close();
    if (fault == Fault.LONG_FREEZE) {
      signal("CONT");
    } else if (fault == Fault.KILL) {
      peer = startPeer();
    }
    session = connect(fault == Fault.KILL ? addressOf(peer) : session.address());
    return Duration.ofNanos(end - start);
  }

  /** What its connections have run on. */
  String transports() {
    return String.join(" or ", transports);
  }

  @Override
  public void close() {
    session.endpoint().abort();
    peer.close();
  }

  private Child startPeer() {
    List<String> light = List.of("-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC", "-Xmx64m");
    return Child.start(Child.self(light, List.of("soak", "--echo-peer", peerTransports)));
  }

  private static InetSocketAddress addressOf(Child peer) {
    return new InetSocketAddress(
        InetAddress.ofLiteral("127.0.0.1"),
        parseInt(peer.awaitLine(EchoPeer.PORT, SoakCommand.LIMIT)));
  }

  private Session connect(InetSocketAddress address) {
    Endpoint endpoint = SoakCommand.within(worker.connect(address), "a connect");
    transports.add(Summary.transportsOf(endpoint));
    Random sizes = new Random(random.nextLong());
    return new Session(
        address,
        endpoint,
        CompletableFuture.supplyAsync(
            () -> run(endpoint, sizes), Thread.ofPlatform().daemon()::start));
  }

  private long run(Endpoint endpoint, Random sizes) {
    try {
      while (true) {
        echoes.exchange(endpoint, sizes);
        LockSupport.parkNanos(hurried ? 0 : PAUSE.toNanos());
      }
    } catch (CompletionException | IllegalStateException ended) {
      return System.nanoTime();
    }
  }

  private void signal(String name) {
    var command = new ProcessBuilder("sh", "-c", "kill -s " + name + " " + peer.pid());
    try (Child kill = Child.start(command.redirectError(ProcessBuilder.Redirect.INHERIT))) {
      kill.awaitSuccess(SoakCommand.LIMIT);
    }
  }
}
