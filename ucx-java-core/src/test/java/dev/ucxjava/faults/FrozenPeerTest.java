package dev.ucxjava.faults;

import static dev.ucxjava.testing.Waits.await;
import static dev.ucxjava.testing.Waits.failureOf;
import static org.assertj.core.api.Assertions.assertThat;

import dev.ucxjava.CloseTimeoutException;
import dev.ucxjava.Endpoint;
import dev.ucxjava.EndpointClosedException;
import dev.ucxjava.PeerFailedException;
import dev.ucxjava.TagFilter;
import dev.ucxjava.TagMessage;
import dev.ucxjava.Wire;
import dev.ucxjava.testing.Bytes;
import dev.ucxjava.testing.OnEveryPath;
import dev.ucxjava.testing.Route;
import java.lang.foreign.MemorySegment;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** Peers that get SIGSTOP, which UCX does not notice. */
class FrozenPeerTest {
  private static final Duration TIMEOUT = Duration.ofSeconds(2);
  private static final MemorySegment LARGE = Bytes.pattern(8 << 20, 0);

  @ParameterizedTest
  @EnumSource
  void aSilentPeerIsGivenUpWhileAnIdleOneStays(Route route) {
    try (var peer = new Peer(route);
        var server = new Server(route, builder -> builder.peerTimeout(TIMEOUT))) {
      Endpoint bystander = server.connectBystander();
      Endpoint endpoint = peer.connectTo(server);
      peer.tell("send " + LARGE.byteSize());
      TagMessage announced = await(endpoint.claim(TagFilter.ANY));
      // A freeze in the middle of a write to shared memory is NeighbourTest's subject.
      peer.freeze();

      var fetched = announced.receive();
      // A neighbour's message is read without its help.
      if (route == Route.SHARED_MEMORY) {
        await(fetched).close();
      }
      for (var future :
          List.of(
              route == Route.SHARED_MEMORY ? endpoint.closed() : fetched,
              endpoint.send(Peer.IGNORED, LARGE),
              endpoint.receive(Peer.IGNORED),
              Peer.echo(endpoint))) {
        assertThat(failureOf(future))
            .isInstanceOf(PeerFailedException.class)
            .hasMessageContaining("peerTimeout");
      }
      await(Peer.echo(bystander)).close();

      peer.thaw();
      assertThat(peer.process.awaitLine("ended")).contains("PeerFailedException");
      peer.connectTo(server);
      peer.tell("echo");
    }
  }

  @Test
  void aFreezeAtARandomMomentOfATcpTransferEndsIt() {
    try (var peer = new Peer(Route.TCP);
        var server = new Server(Route.TCP, builder -> builder.peerTimeout(TIMEOUT))) {
      Endpoint bystander = server.connectBystander();
      var sink = new Sink(peer.connectTo(server), 600_000);
      peer.tell("stream 600000");
      sink.awaitMore(1 + Rounds.random().nextInt(50));
      peer.freeze();

      assertThat(failureOf(sink.ended)).hasMessageContaining("peerTimeout");
      peer.thaw();
      peer.process.awaitLine("ended");
      await(Peer.echo(bystander)).close();
    }
  }

  @Test
  void otherPeersTrafficIsNotTakenForTheFrozenOnesTransfer() {
    try (var peer = new Peer(Route.TCP);
        var busy = new Peer(Route.TCP);
        var server = new Server(Route.TCP, builder -> builder.peerTimeout(TIMEOUT))) {
      var sink = new Sink(busy.connectTo(server), 16 << 20);
      Endpoint endpoint = peer.connectTo(server);
      peer.tell("send " + (64 << 20));
      TagMessage announced = await(endpoint.claim(TagFilter.ANY));
      busy.tell("stream " + (16 << 20));
      peer.freeze();

      assertThat(failureOf(announced.receive())).hasMessageContaining("peerTimeout");
      sink.awaitMore(1);
    }
  }

  @OnEveryPath
  void closeKeepsItsDeadline(Route route, Wire wire) {
    try (var peer = new Peer(route, wire);
        var server = new Server(route, b -> b.wire(wire).closeTimeout(Duration.ofMillis(200)))) {
      Endpoint busy = peer.connectTo(server);
      Endpoint idle = peer.connectTo(server);
      peer.freeze();
      var send = busy.send(Peer.IGNORED, LARGE);

      await(CompletableFuture.runAsync(server.worker::close));

      assertThat(failureOf(send)).isInstanceOf(EndpointClosedException.class);
      assertThat(failureOf(busy.closed())).isInstanceOf(CloseTimeoutException.class);
      assertThat(failureOf(idle.closed())).isInstanceOf(CloseTimeoutException.class);
    }
  }
}
