package dev.ucxjava.faults;

import static dev.ucxjava.testing.Waits.await;
import static dev.ucxjava.testing.Waits.failureOf;
import static org.assertj.core.api.Assertions.assertThat;

import dev.ucxjava.Context;
import dev.ucxjava.Endpoint;
import dev.ucxjava.PeerFailedException;
import dev.ucxjava.Wire;
import dev.ucxjava.internal.ucx.quirks.SharedQueues;
import dev.ucxjava.testing.Route;
import dev.ucxjava.testing.Waits;
import java.time.Duration;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** All local peers write to one queue, and one that stops in the middle of a write blocks it. */
class SharedQueueTest {
  private static final int SIZE = 8000;

  @ParameterizedTest
  @ValueSource(strings = {"sysv", "posix"})
  void theSlotOfADeadWriterIsSkipped(String transport) {
    var child = Peer.prepare(Route.SHARED_MEMORY, Wire.MANAGED, Peer.NEVER, Peer.NEVER);
    try (var peer = new Peer(child.env("UCX_TLS", "tcp," + transport));
        var server = new Server(Route.SHARED_MEMORY);
        var context = Context.builder().option("TLS", "tcp," + transport).build()) {
      Endpoint bystander = await(context.newWorker().connect(server.address()));
      server.nextAccepted();
      Sink sink = freezeWithinAWrite(peer, server);
      var blocked = Peer.echo(bystander);

      peer.kill();

      assertThat(failureOf(sink.ended)).isInstanceOf(PeerFailedException.class);
      await(blocked).close();
      for (int lap = 0; lap < 1000; lap++) {
        await(Peer.echo(bystander)).close();
      }
    }
  }

  @Test
  void theSlotOfAFrozenWriterIsLeftToIt() {
    try (var peer = new Peer(Route.SHARED_MEMORY);
        var other = new Peer(Route.SHARED_MEMORY);
        var server = new Server(Route.SHARED_MEMORY)) {
      Endpoint bystander = server.connectBystander();
      Endpoint doomed = other.connectTo(server);
      Sink sink = freezeWithinAWrite(peer, server);
      var blocked = Peer.echo(bystander);

      other.kill();

      failureOf(doomed.closed());
      Waits.until(
          "the dump names the frozen process",
          () -> server.worker.dump().contains("process " + peer.process.pid()));
      assertThat(blocked).isNotDone();
      peer.thaw();
      await(blocked).close();
      sink.awaitMore(1000);
      peer.kill();
    }
  }

  @Test
  void everyFutureEndsBehindAFrozenWriterAndItsDeathFreesTheQueue() {
    try (var peer = new Peer(Route.SHARED_MEMORY);
        var server = new Server(Route.SHARED_MEMORY, b -> b.peerTimeout(Duration.ofSeconds(2)))) {
      Endpoint bystander = server.connectBystander();
      Sink sink = freezeWithinAWrite(peer, server);

      assertThat(failureOf(Peer.echo(bystander))).isInstanceOf(PeerFailedException.class);
      assertThat(failureOf(sink.ended)).hasMessageContaining("peerTimeout");

      peer.kill();
      await(Peer.echo(server.connectBystander())).close();
    }
  }

  private static Sink freezeWithinAWrite(Peer peer, Server server) {
    var sink = new Sink(peer.connectTo(server), SIZE);
    peer.tell("stream " + SIZE);
    for (int tries = 0; tries < 2000; tries++) {
      sink.awaitMore(300);
      peer.freeze();
      if (isBlocked() && isBlocked()) {
        return sink;
      }
      peer.thaw();
    }
    throw new AssertionError("the peer was never stopped within a write");
  }

  private static boolean isBlocked() {
    return !SharedQueues.unfinishedWrites().isEmpty();
  }
}
