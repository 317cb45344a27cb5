package dev.ucxjava.faults;

import static dev.ucxjava.testing.Waits.await;
import static dev.ucxjava.testing.Waits.failureOf;
import static java.lang.foreign.MemorySegment.NULL;
import static org.assertj.core.api.Assertions.assertThat;

import dev.ucxjava.ActiveMessage;
import dev.ucxjava.Buffer;
import dev.ucxjava.Endpoint;
import dev.ucxjava.PeerFailedException;
import dev.ucxjava.TagFilter;
import dev.ucxjava.TagMessage;
import dev.ucxjava.Wire;
import dev.ucxjava.testing.Bytes;
import dev.ucxjava.testing.OnEveryPath;
import dev.ucxjava.testing.Route;
import dev.ucxjava.testing.Waits;
import java.lang.foreign.Arena;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** Peers that are killed. No timeout is short enough to end a wait here: the death itself must. */
class DeadPeerTest {
  private static final int LARGE = 8 << 20;

  @OnEveryPath
  void everyPendingOperationFails(Route route, Wire wire) {
    try (var peer = new Peer(route, wire);
        var server = new Server(route, builder -> builder.wire(wire))) {
      Endpoint endpoint = peer.connectTo(server);
      var offered = new CompletableFuture<ActiveMessage>();
      var handled = new CompletableFuture<Void>();
      server.worker.onMessage(Peer.DATA, message -> offered.complete(message) ? handled : null);
      peer.tell("offer " + LARGE);
      peer.tell("send " + LARGE);
      ActiveMessage unfetched = await(offered);
      TagMessage claimed = await(endpoint.claim(TagFilter.ANY));
      List<CompletableFuture<?>> pending = new ArrayList<>();
      pending.add(endpoint.send(Peer.IGNORED, Bytes.pattern(LARGE, 0)));
      pending.add(endpoint.sendSync(Peer.IGNORED, Bytes.of("small")));
      pending.add(endpoint.receive(Peer.IGNORED));
      pending.add(endpoint.closed());
      if (wire == Wire.MANAGED) {
        pending.add(endpoint.request(Peer.IGNORED, NULL, NULL));
      }
      var fromAnyone = server.worker.receive(Peer.IGNORED);

      peer.kill();

      // Nobody drives the worker here, so its sleeping thread has to notice.
      Waits.until("all have ended", () -> pending.stream().allMatch(Future::isDone));
      pending.add(unfetched.receive());
      pending.add(claimed.receive());
      pending.add(endpoint.send(Peer.IGNORED, Bytes.of("late")));
      pending.add(endpoint.receive(Peer.IGNORED));
      for (var future : pending) {
        assertThat(failureOf(future)).isInstanceOf(PeerFailedException.class);
      }
      assertThat(failureOf(endpoint.closed())).hasMessageContaining("127.0.0.1");
      assertThat(fromAnyone).isNotDone();
      handled.complete(null);
    }
  }

  @ParameterizedTest
  @EnumSource
  @Timeout(value = 30, unit = TimeUnit.MINUTES)
  void othersCarryOnAndASuccessorConnectsAfterAKillAtARandomMoment(Route route) {
    Random random = Rounds.random();
    try (var server = new Server(route)) {
      Endpoint bystander = server.connectBystander();
      long segments = Processes.sharedSegments();
      int descriptors = Processes.descriptors(Processes.SELF);
      for (int round = 0; round < Rounds.of("kills", 3); round++) {
        int size = List.of(200_000, LARGE, 64).get(round % 3);
        try (var peer = new Peer(route)) {
          var sink = new Sink(peer.connectTo(server), size);
          peer.tell("stream " + size);
          sink.awaitMore(2);
          LockSupport.parkNanos(random.nextInt(20_000_000));
          peer.kill();
          assertThat(failureOf(sink.ended)).isInstanceOf(PeerFailedException.class);
        }
        await(Peer.echo(bystander)).close();
      }
      assertThat(server.worker.stats().endpoints()).isOne();
      Waits.until("segments are detached", () -> Processes.sharedSegments() <= segments);
      Waits.until("descriptors close", () -> Processes.descriptors(Processes.SELF) <= descriptors);
      Waits.until("the pool is empty", () -> server.worker.stats().pooledBytesInUse() == 0);
    }
  }

  @ParameterizedTest
  @EnumSource(names = {"TCP", "SOCKET"})
  void aTransferThatHasMatchedFailsWithItsSender(Route route) {
    try (var peer = new Peer(route);
        var server = new Server(route);
        Arena arena = server.context.newArena()) {
      Endpoint endpoint = peer.connectTo(server);
      peer.tell("send 100");
      peer.tell("send " + LARGE);
      peer.tell("send " + LARGE);
      Waits.until("all are announced", () -> server.worker.stats().heldMessages() == 3);
      TagMessage whole = await(endpoint.claim(TagFilter.ANY));
      peer.freeze();
      var matched = endpoint.receive(Peer.DATA, arena.allocate(LARGE));
      assertThat(matched.cancel(true)).isFalse();

      peer.kill();

      assertThat(failureOf(matched)).isInstanceOf(PeerFailedException.class);
      failureOf(endpoint.closed());
      assertThat(failureOf(server.worker.receive(Peer.DATA)))
          .isInstanceOf(PeerFailedException.class)
          .hasMessageContaining(":" + endpoint.remoteAddress().orElseThrow().getPort());
      try (Buffer message = await(whole.receive())) {
        Bytes.check(message.segment(), 100, 0);
      }
    }
  }
}
