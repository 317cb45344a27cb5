package dev.ucxjava;

import static dev.ucxjava.testing.Waits.await;
import static java.lang.foreign.MemorySegment.NULL;
import static org.assertj.core.api.Assertions.assertThat;

import dev.ucxjava.testing.Bytes;
import dev.ucxjava.testing.Pair;
import dev.ucxjava.testing.Route;
import dev.ucxjava.testing.Waits;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** A request is a send and a receive behind one future, and neither may outlive the other. */
class RequestLifetimeTest {
  private static final int ID = 1;
  private static final int RENDEZVOUS_SIZE = 8 << 20;

  private final CompletableFuture<ActiveMessage> handed = new CompletableFuture<>();
  private final CompletableFuture<Void> handled = new CompletableFuture<>();

  @ParameterizedTest
  @EnumSource
  void anEarlyReplyWaitsUntilTheBodyHasBeenRead(Route route) {
    try (Pair pair = new Pair(route, Wire.MANAGED);
        Buffer body = pair.context.allocate(RENDEZVOUS_SIZE)) {
      CompletableFuture<Buffer> reply = answeredEarly(pair, Bytes.fill(body.segment(), 7));
      assertThat(reply).isNotDone();

      CompletableFuture<Buffer> fetched = await(handed).receive();
      await(reply).close();
      body.segment().fill((byte) 0);
      try (Buffer received = await(fetched)) {
        Bytes.check(received.segment(), RENDEZVOUS_SIZE, 7);
      }
      handled.complete(null);
    }
  }

  @Test
  void aRequestThatWaitsOnlyForItsBodyCanBeCancelled() {
    try (Pair pair = new Pair();
        Buffer body = pair.context.allocate(RENDEZVOUS_SIZE)) {
      CompletableFuture<Buffer> reply = answeredEarly(pair, body.segment());

      assertThat(reply.cancel(false)).isTrue();
      handled.complete(null);
    }
  }

  @Test
  void anAllocatedReplyIsFetchedAtOnceAndEndsWithTheBody() {
    try (Pair pair = new Pair();
        Arena arena = pair.context.newArena()) {
      MemorySegment large = Bytes.fill(arena.allocate(RENDEZVOUS_SIZE), 7);
      hold(pair);
      CompletableFuture<MemorySegment> reply = pair.client.request(ID, NULL, large, arena);

      await(await(handed).reply(large));
      Waits.until(
          "only the body is left", () -> pair.clientWorker.stats().pendingOperations() == 1);
      assertThat(reply).isNotDone();
      handled.complete(null);
      Bytes.check(await(reply), RENDEZVOUS_SIZE, 7);
    }
  }

  @Test
  void aCancelledRequestPastTheWindowLeavesNothing() {
    try (Pair pair = new Pair(settings -> settings.receiveWindow(1))) {
      await(pair.client.send(1, NULL));
      assertThat(pair.client.request(ID, NULL, Bytes.of("stale")).cancel(false)).isTrue();
      Waits.until("its send has ended", () -> pair.clientWorker.stats().pendingOperations() == 0);
      await(pair.server.receive(1, NULL));
      pair.awaitIdle();
    }
  }

  @Test
  void aReplyPassesAFullWindowEvenIfItsFutureIsCancelled() {
    try (Pair pair = new Pair(settings -> settings.receiveWindow(1))) {
      await(pair.server.send(1, NULL));
      CompletableFuture<Buffer> reply = request(pair, NULL);

      await(handed).reply(Bytes.of("late")).cancel(false);
      assertThat(Bytes.textAndClose(await(reply))).isEqualTo("late");
      handled.complete(null);
      await(pair.client.receive(1, NULL));
    }
  }

  private CompletableFuture<Buffer> answeredEarly(Pair pair, MemorySegment body) {
    CompletableFuture<Buffer> reply = request(pair, body);
    assertThat(await(handed).isRendezvous()).isTrue();
    await(await(handed).reply(Bytes.of("early")));
    Waits.until("the reply has come", () -> pair.client.traffic().messagesReceived() == 1);
    return reply;
  }

  private CompletableFuture<Buffer> request(Pair pair, MemorySegment body) {
    hold(pair);
    return pair.client.request(ID, NULL, body);
  }

  private void hold(Pair pair) {
    pair.serverWorker.onMessage(
        ID,
        message -> {
          handed.complete(message);
          return handled;
        });
  }
}
