package dev.ucxjava.overload;

import static dev.ucxjava.testing.Waits.await;
import static dev.ucxjava.testing.Waits.failureOf;
import static java.lang.foreign.MemorySegment.NULL;
import static java.lang.foreign.ValueLayout.JAVA_LONG;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;

import dev.ucxjava.CloseTimeoutException;
import dev.ucxjava.ConnectFailedException;
import dev.ucxjava.Endpoint;
import dev.ucxjava.EndpointClosedException;
import dev.ucxjava.MessageHandler;
import dev.ucxjava.MessageRejectedException;
import dev.ucxjava.Reconnector;
import dev.ucxjava.Registration;
import dev.ucxjava.Wire;
import dev.ucxjava.Worker;
import dev.ucxjava.testing.Bytes;
import dev.ucxjava.testing.Pair;
import dev.ucxjava.testing.Route;
import dev.ucxjava.testing.Waits;
import java.lang.foreign.MemorySegment;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.atomic.AtomicReference;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** What the two sides of a request hear of each other, when it does not end in a reply. */
class RequestTest {
  private static final int ID = 1;
  private static final int OTHER = 2;

  @ParameterizedTest
  @EnumSource
  void aRejectionHasItsCodeAndAFailureNothingElse(Route route) {
    try (var pair = new Pair(route, Wire.MANAGED)) {
      pair.serverWorker.onMessage(
          ID,
          request -> {
            switch (Bytes.text(request.header())) {
              case "reject" -> request.reject(404, "no\nblock");
              case "negative" -> request.reject(-4, "as if closed");
              case "throw" -> throw new IllegalStateException("password=secret");
              default -> {}
            }
            return null;
          });

      assertThat(rejectionOf(pair, "reject"))
          .hasMessageEndingWith("404, a message was rejected: no block")
          .extracting("code", "reason")
          .containsExactly(404, "no\nblock");
      assertThat(rejectionOf(pair, "negative").code())
          .isEqualTo(MessageRejectedException.HANDLER_FAILED);
      assertThat(rejectionOf(pair, "throw"))
          .hasMessageNotContaining("secret")
          .extracting("code")
          .isEqualTo(MessageRejectedException.HANDLER_FAILED);
      assertThat(rejectionOf(pair, "nothing").code()).isEqualTo(MessageRejectedException.NO_REPLY);
    }
  }

  @ParameterizedTest
  @EnumSource
  void aHandlerHearsOfACancelAndOfTheConnectionsEnd(Route route) {
    try (var pair = new Pair(route, Wire.MANAGED)) {
      var cancels = new LinkedBlockingQueue<CompletableFuture<Void>>();
      pair.serverWorker.onMessage(
          ID,
          request -> {
            cancels.add(request.cancelled());
            return request.size() > 0 ? request.reply(NULL) : request.cancelled();
          });

      await(pair.client.request(ID, NULL, Bytes.of("answer"))).close();
      assertThat(failureOf(cancels.remove())).hasMessageContaining("did not cancel");

      var first = pair.client.request(ID, NULL, NULL);
      pair.client.request(ID, NULL, NULL);
      Waits.until("both are being handled", () -> cancels.size() == 2);
      first.cancel(true);
      await(cancels.remove());
      assertThat(cancels.element()).isNotDone();
      pair.client.abort();
      await(cancels.remove());
    }
  }

  @ParameterizedTest
  @EnumSource
  void aRequestThatIsCancelledBeforeItsTurnIsNotHandled(Route route) {
    try (var pair = new Pair(route, Wire.MANAGED)) {
      var seen = new CopyOnWriteArrayList<String>();
      var gate = new CompletableFuture<Void>();
      pair.serverWorker.onMessage(
          ID,
          request -> {
            seen.add(Bytes.text(request.header()));
            await(gate);
            return request.reply(NULL);
          });
      var first = pair.client.request(ID, Bytes.of("first"), NULL);
      pair.client.request(ID, Bytes.of("cancelled"), NULL).cancel(true);
      pair.client.send(OTHER, NULL);
      await(pair.server.receive(OTHER)).close();
      gate.complete(null);

      await(first).close();
      await(pair.client.request(ID, Bytes.of("last"), NULL)).close();
      assertThat(seen).containsExactly("first", "last");
    }
  }

  @ParameterizedTest
  @EnumSource
  void messagesKeepTheirOrderWhenTheHandlerChanges(Route route) {
    try (var pair = new Pair(route, Wire.MANAGED)) {
      var seen = new CopyOnWriteArrayList<Long>();
      var registration = new AtomicReference<Registration>();
      MessageHandler recorder =
          message -> {
            seen.add(message.header().get(JAVA_LONG, 0));
            return null;
          };
      pair.serverWorker.onMessage(
          OTHER,
          _ -> {
            Waits.until(
                "the rest are due",
                () -> pair.serverWorker.stats().traffic().messagesReceived() == 6);
            registration.get().close();
            return null;
          });
      pair.serverWorker.onMessage(
          OTHER + 1,
          _ -> {
            pair.serverWorker.onMessage(ID, recorder);
            return null;
          });
      registration.set(pair.serverWorker.onMessage(ID, recorder));

      long number = 0;
      for (int id : new int[] {OTHER, ID, ID, OTHER + 1, ID, ID}) {
        pair.client.sendMessage(id, MemorySegment.ofArray(new long[] {number++}), NULL);
      }
      Waits.until("all are handled", () -> seen.size() == 4);
      assertThat(seen).containsExactly(1L, 2L, 4L, 5L);
    }
  }

  @ParameterizedTest
  @EnumSource
  void aDrainLetsHandlersAnswerAndTurnsTheRestAway(Route route) {
    try (var pair = new Pair(route, Wire.MANAGED)) {
      var running = new CompletableFuture<Void>();
      var gate = new CompletableFuture<Void>();
      pair.serverWorker.onMessage(
          ID,
          request -> {
            running.complete(null);
            return gate.thenCompose(_ -> request.reply(Bytes.pattern(2 << 20, 1)));
          });
      var early = pair.client.request(ID, NULL, NULL);
      var withoutHandler = pair.client.request(OTHER, NULL, Bytes.pattern(2 << 20, 0));
      await(running);

      var drained = pair.serverWorker.drain(Duration.ofMinutes(5));
      assertThat(rejectionOf(pair, "during")).hasMessageContaining("closed, not handled");
      assertThat(failureOf(pair.clientWorker.connect(pair.listener.localAddress())))
          .isInstanceOf(ConnectFailedException.class);
      assertThat(drained).isNotDone();
      gate.complete(null);

      Bytes.checkAndClose(await(early), 2 << 20, 1);
      await(drained);
      await(pair.client.closed());
      assertThat(failureOf(withoutHandler))
          .extracting("code")
          .isEqualTo(MessageRejectedException.CLOSED);
      assertThat(rejectionOf(pair, "after").code()).isEqualTo(MessageRejectedException.CLOSED);
    }
  }

  @Test
  void aDrainThatRunsOutDoesNotClaimThatNothingWasHandled() {
    try (var pair = new Pair()) {
      var running = new CompletableFuture<Void>();
      pair.serverWorker.onMessage(
          ID,
          request -> {
            running.complete(null);
            return request.cancelled();
          });
      var stuck = pair.client.request(ID, NULL, NULL);
      await(running);

      assertThat(failureOf(pair.serverWorker.drain(Duration.ofMillis(20))))
          .isInstanceOf(CloseTimeoutException.class);
      assertThat(failureOf(stuck)).isInstanceOf(EndpointClosedException.class);
    }
  }

  @Test
  void aWorkerClosesFromItsOwnHandlerWithoutWaiting() {
    try (var pair = new Pair()) {
      var closed = new CompletableFuture<CompletableFuture<Void>>();
      pair.serverWorker.onMessage(
          ID,
          request ->
              request.reply(NULL).thenRun(() -> closed.complete(pair.serverWorker.closeAsync())));
      await(pair.client.request(ID, NULL, NULL)).close();

      await(await(closed));
      await(pair.client.closed());
      assertThatIllegalStateException().isThrownBy(() -> pair.serverWorker.receive(ID));
    }
  }

  @ParameterizedTest
  @EnumSource
  void aReconnectorOutlivesItsServersAndPassesADeadlineOn(Route route) {
    try (var pair = new Pair(route, Wire.MANAGED)) {
      InetSocketAddress address = pair.listener.localAddress();
      Reconnector reconnector = pair.clientWorker.reconnector(address);
      Endpoint first = await(reconnector.endpoint());
      assertThat(reconnector.endpoint()).isCompletedWithValue(first);
      await(pair.serverWorker.closeAsync());

      assertThat(failureOf(reconnector.endpoint().orTimeout(30, TimeUnit.MILLISECONDS)))
          .isInstanceOf(TimeoutException.class);
      var next = reconnector.endpoint();
      try (Worker successor = pair.context.newWorker()) {
        var heard = new CompletableFuture<CompletableFuture<Void>>();
        successor.onMessage(
            ID,
            request -> {
              heard.complete(request.cancelled());
              return request.cancelled();
            });
        successor.listen(address, _ -> {});
        assertThat(await(next)).isNotSameAs(first);

        var call = reconnector.endpoint().thenCompose(server -> server.request(ID, NULL, NULL));
        await(heard);
        call.orTimeout(1, TimeUnit.MILLISECONDS);
        await(await(heard));
      }

      var never = reconnector.endpoint();
      reconnector.close();
      assertThat(failureOf(never)).isInstanceOf(EndpointClosedException.class);
      assertThatIllegalStateException().isThrownBy(reconnector::endpoint);
    }
  }

  private static MessageRejectedException rejectionOf(Pair pair, String header) {
    return (MessageRejectedException) failureOf(pair.client.request(ID, Bytes.of(header), NULL));
  }
}
