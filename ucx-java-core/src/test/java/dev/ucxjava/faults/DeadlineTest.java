package dev.ucxjava.faults;

import static dev.ucxjava.testing.Waits.await;
import static java.lang.foreign.MemorySegment.NULL;
import static java.util.concurrent.CompletableFuture.allOf;
import static org.assertj.core.api.Assertions.assertThat;

import dev.ucxjava.Buffer;
import dev.ucxjava.Endpoint;
import dev.ucxjava.Wire;
import dev.ucxjava.testing.Bytes;
import dev.ucxjava.testing.OnEveryPath;
import dev.ucxjava.testing.Pair;
import dev.ucxjava.testing.Route;
import dev.ucxjava.testing.Waits;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.Random;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.locks.LockSupport;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** A deadline holds, and loses nothing, when the peer stops in the middle of a message. */
class DeadlineTest {
  private static final int LARGE = 16 << 20;

  @ParameterizedTest
  @EnumSource
  void aPooledReceiveEndsOnTimeAndLeavesItsMessageReceivable(Route route) {
    try (var peer = new Peer(route);
        var server = new Server(route)) {
      Endpoint endpoint = peer.connectTo(server);
      peer.tell("send " + LARGE);
      peer.tell("send " + (LARGE + 1));
      Waits.until("both are announced", () -> server.worker.stats().heldMessages() == 2);
      peer.freeze();

      var timed = endpoint.receive(Peer.DATA).orTimeout(20, TimeUnit.MILLISECONDS);
      Object outcome =
          await(timed.handle((message, failure) -> failure == null ? message : failure));
      peer.thaw();
      // A neighbour's message can be read without its help.
      if (outcome instanceof Buffer message) {
        assertThat(route).isEqualTo(Route.SHARED_MEMORY);
        Bytes.checkAndClose(message, LARGE, 0);
      } else {
        assertThat(outcome).isInstanceOf(TimeoutException.class);
        Waits.until("it is back", () -> server.worker.stats().heldMessages() == 2);
        try (Arena arena = server.context.newArena()) {
          Bytes.check(await(endpoint.receive(Peer.DATA, arena)), LARGE, 0);
        }
      }
      Bytes.checkAndClose(await(endpoint.receive(Peer.DATA)), LARGE + 1, 0);
    }
  }

  @OnEveryPath
  void receivesThatAreCancelledAtRandomLoseNoMessage(Route route, Wire wire) {
    Random random = Rounds.random();
    try (var pair = new Pair(route, wire)) {
      for (int round = 0; round < 40; round++) {
        pair.client.send(Peer.DATA, Bytes.pattern(2 << 20, round));
        var first = pair.server.receive(Peer.DATA);
        LockSupport.parkNanos(random.nextInt(400_000));
        Bytes.checkAndClose(
            await(first.cancel(true) ? pair.server.receive(Peer.DATA) : first), 2 << 20, round);
      }
    }
  }

  @ParameterizedTest
  @EnumSource
  void aRequestThatIsGivenUpInMidReplyFreesIt(Route route) {
    try (var pair = new Pair(route, Wire.MANAGED);
        Arena arena = pair.context.newArena()) {
      MemorySegment block = arena.allocate(64 << 20);
      // The second message overtakes the reply's bytes.
      pair.serverWorker.onMessage(
          Peer.DATA, request -> allOf(request.reply(block), pair.server.send(Peer.DATA, NULL)));
      int cancelled = 0;
      for (int round = 1; cancelled < 3 && round <= 100; round++) {
        var begun = pair.client.receive(Peer.DATA).thenAccept(Buffer::close);
        var reply = pair.client.request(Peer.DATA, NULL, NULL);
        if (await(begun.thenApply(_ -> reply.cancel(true)))) {
          cancelled++;
        } else {
          await(reply).close();
        }
      }
      assertThat(cancelled).isEqualTo(3);
      pair.awaitIdle();
    }
  }

  @ParameterizedTest
  @EnumSource
  void aSendThatHasCompletedOutlivesItsProcess(Route route) {
    try (var receiver = new Peer(route);
        var sender = new Peer(route)) {
      sender.tell("connect 127.0.0.1 " + receiver.ask("listen 127.0.0.1"));
      sender.tell("echo");
      receiver.freeze();
      long completed = Long.parseLong(sender.ask("join-short-sends 1500"));
      sender.kill();
      receiver.thaw();

      receiver.process.awaitLine("ended");
      assertThat(completed).isPositive();
      // The echo counts too.
      assertThat(Long.parseLong(receiver.ask("arrived"))).isGreaterThan(completed);
    }
  }
}
