package dev.ucxjava.faults;

import static dev.ucxjava.testing.Waits.await;
import static dev.ucxjava.testing.Waits.failureOf;
import static java.lang.foreign.MemorySegment.NULL;
import static org.assertj.core.api.Assertions.assertThat;

import dev.ucxjava.Buffer;
import dev.ucxjava.CloseTimeoutException;
import dev.ucxjava.Endpoint;
import dev.ucxjava.EndpointClosedException;
import dev.ucxjava.TagFilter;
import dev.ucxjava.Wire;
import dev.ucxjava.Worker;
import dev.ucxjava.testing.Bytes;
import dev.ucxjava.testing.ChildProcess;
import dev.ucxjava.testing.OnEveryPath;
import dev.ucxjava.testing.Pair;
import dev.ucxjava.testing.Route;
import dev.ucxjava.testing.Waits;
import java.lang.foreign.MemorySegment;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** What an orderly close delivers, and when it gives up. */
class CloseTest {
  private static final Duration SOON = Duration.ofMillis(200);

  @ParameterizedTest
  @EnumSource
  @Timeout(value = 30, unit = TimeUnit.MINUTES)
  void aSendThatCompletedBeforeTheCloseIsDeliveredOnce(Route route) {
    int[] sizes = {888_884, 8, 9000, 2 << 20};
    var loaded = new AtomicBoolean(true);
    for (int i = 0; i < Rounds.of("spinners", 0); i++) {
      Thread.ofPlatform().daemon().start(() -> spinWhile(loaded));
    }
    try (var peer = new Peer(route);
        var server = new Server(route)) {
      for (int round = 0; round < Rounds.of("closes", 24); round++) {
        int size = sizes[round % sizes.length];
        Endpoint endpoint = peer.connectTo(server);
        peer.process.writeLine("send-then-close " + size + " " + round);
        if (round % 3 == 0 && size == 8) {
          await(endpoint.closed());
        }
        try (Buffer message = await(endpoint.receive(Peer.DATA))) {
          Bytes.check(message.segment(), size, round);
        }
        assertThat(failureOf(endpoint.receive(Peer.DATA)))
            .isInstanceOf(EndpointClosedException.class);
        await(endpoint.closed());
        assertThat(peer.answer()).isEqualTo("ok");
      }
    } finally {
      loaded.set(false);
    }
  }

  @ParameterizedTest
  @EnumSource
  void eagerMessagesOutliveTheirSendersWorker(Route route) {
    try (var pair = new Pair(route.builder().option("RNDV_THRESH", "inf").build(), b -> b)) {
      pair.client.send(1, Bytes.pattern(888_884, 1));
      pair.client.sendMessage(2, NULL, Bytes.pattern(888_884, 2));
      pair.clientWorker.close();
      await(pair.server.closed());

      var body = new CompletableFuture<Buffer>();
      pair.serverWorker.onMessage(2, message -> message.receive().thenAccept(body::complete));
      Bytes.checkAndClose(await(body), 888_884, 2);
      Bytes.checkAndClose(await(pair.server.receive(1)), 888_884, 1);
    }
  }

  @ParameterizedTest
  @EnumSource
  void aCloseWaitsForALateReceiver(Route route) throws InterruptedException {
    try (var pair = new Pair(route.context(), builder -> builder.closeTimeout(Peer.NEVER))) {
      pair.client.send(1, Bytes.pattern(8, 1));
      var large = pair.client.send(2, Bytes.pattern(64 << 20, 2));
      var closed = pair.client.closeAsync();
      Thread.sleep(SOON);
      assertThat(closed).isNotDone();

      Bytes.checkAndClose(await(pair.server.receive(2)), 64 << 20, 2);
      await(large);
      await(closed);
      Bytes.checkAndClose(await(pair.server.receive(1)), 8, 1);
    }
  }

  @Test
  void aCloseGoesOnOnceTheSendThatItWaitedForIsCancelled() throws InterruptedException {
    try (var pair =
        new Pair(b -> b.receiveWindow(1).closeTimeout(Peer.NEVER).peerTimeout(Peer.NEVER))) {
      await(pair.client.send(1, NULL));
      var withoutCredit = pair.client.send(1, NULL);
      var closed = pair.client.closeAsync();
      Thread.sleep(SOON);

      assertThat(closed).isNotDone();
      assertThat(withoutCredit.cancel(true)).isTrue();
      await(closed);
    }
  }

  @OnEveryPath
  void twoSidesThatCloseWithUntakenSendsBothGetOut(Route route, Wire wire) {
    try (var pair = new Pair(route.context(), builder -> builder.wire(wire).closeTimeout(SOON))) {
      MemorySegment large = Bytes.pattern(8 << 20, 0);
      var sends = List.of(pair.client.send(1, large), pair.server.send(1, large));
      var closes = List.of(pair.client.closeAsync(), pair.server.closeAsync());

      assertThat(closes.stream().map(Waits::failureOf))
          .hasAtLeastOneElementOfType(CloseTimeoutException.class);
      // The side that gives up first drops the other's message, which may end that send well.
      sends.forEach(send -> await(send.handle((_, _) -> null)));
      assertThat(sends).anyMatch(CompletableFuture::isCompletedExceptionally);
      if (wire == Wire.PLAIN) {
        // A message has no sender there, so no endpoint's close can drop it.
        for (Worker worker : List.of(pair.serverWorker, pair.clientWorker)) {
          if (worker.probe(TagFilter.ANY).isPresent()) {
            await(worker.claim(TagFilter.ANY)).close();
          }
        }
      }
    }
  }

  @Test
  void anyOrderOfClosesIsSilentAndEndsEveryThread() {
    try (var child = ChildProcess.java(CloseOrders.class).start()) {
      assertThat(child.awaitSuccess(Duration.ofSeconds(55))).isEqualTo("24 orders\n");
      assertThat(child.stderr()).isEmpty();
    }
  }

  private static void spinWhile(AtomicBoolean condition) {
    while (condition.get()) {
      Thread.onSpinWait();
    }
  }
}
