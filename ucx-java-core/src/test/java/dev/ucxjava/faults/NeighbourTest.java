package dev.ucxjava.faults;

import static dev.ucxjava.testing.Waits.await;
import static dev.ucxjava.testing.Waits.failureOf;
import static org.assertj.core.api.Assertions.assertThat;

import dev.ucxjava.Endpoint;
import dev.ucxjava.PeerFailedException;
import dev.ucxjava.testing.Route;
import java.time.Duration;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** A local peer that stops or dies, even in the middle of a write, holds nobody else up. */
class NeighbourTest {
  private static final int SIZE = 8000;

  @ParameterizedTest
  @EnumSource
  void aStoppedPeerStallsNoOther(Route route) {
    try (var peer = new Peer(route);
        var server = new Server(route)) {
      Endpoint bystander = server.connectBystander();
      var sink = new Sink(peer.connectTo(server), SIZE);
      peer.tell("stream " + SIZE);
      for (int stop = 0; stop < Rounds.of("stops", 30); stop++) {
        sink.awaitMore(300);
        peer.freeze();
        await(Peer.echo(bystander)).close();
        peer.thaw();
      }
      peer.freeze();
      peer.kill();
      assertThat(failureOf(sink.ended)).isInstanceOf(PeerFailedException.class);
      for (int lap = 0; lap < 1000; lap++) {
        await(Peer.echo(bystander)).close();
      }
    }
  }

  @Test
  void onlyTheStoppedPeerIsGivenUp() {
    try (var peer = new Peer(Route.SHARED_MEMORY);
        var server = new Server(Route.SHARED_MEMORY, b -> b.peerTimeout(Duration.ofSeconds(2)))) {
      Endpoint bystander = server.connectBystander();
      var sink = new Sink(peer.connectTo(server), SIZE);
      peer.tell("stream " + SIZE);
      sink.awaitMore(300);
      peer.freeze();

      assertThat(failureOf(sink.ended)).hasMessageContaining("peerTimeout");
      await(Peer.echo(bystander)).close();
    }
  }
}
