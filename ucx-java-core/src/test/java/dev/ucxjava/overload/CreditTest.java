package dev.ucxjava.overload;

import static dev.ucxjava.testing.Waits.await;
import static dev.ucxjava.testing.Waits.failureOf;
import static java.lang.foreign.MemorySegment.NULL;
import static org.assertj.core.api.Assertions.assertThat;

import dev.ucxjava.BackPressureException;
import dev.ucxjava.Buffer;
import dev.ucxjava.Link;
import dev.ucxjava.PeerFailedException;
import dev.ucxjava.PollHandler;
import dev.ucxjava.Poller;
import dev.ucxjava.Wire;
import dev.ucxjava.testing.Bytes;
import dev.ucxjava.testing.Pair;
import dev.ucxjava.testing.Route;
import dev.ucxjava.testing.Waits;
import java.lang.foreign.MemorySegment;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.stream.IntStream;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** Messages that nobody takes hold up none that somebody wants. */
class CreditTest {
  private static final int UNTAKEN = 1;
  private static final int WANTED = 2;
  private static final int LARGE = 32 << 20;

  @ParameterizedTest
  @EnumSource
  void aWantedTagPassesAHundredThousandUntakenOnes(Route route) {
    try (var pair = new Pair(route.context(), builder -> builder.receiveWindow(1 << 20))) {
      int count = 101_000;
      long[] number = new long[9];
      for (int i = 0; i < count; i++) {
        number[0] = i;
        assertThat(
                pair.client.send(UNTAKEN, MemorySegment.ofArray(number)).isCompletedExceptionally())
            .isFalse();
      }
      await(
              pair.client
                  .send(WANTED, Bytes.of("wanted"))
                  .thenCombine(pair.server.receive(WANTED), (_, message) -> message))
          .close();

      MemorySegment into = MemorySegment.ofArray(number);
      for (int i = 0; i < count; i++) {
        await(pair.server.receive(UNTAKEN, into));
        assertThat(number[0]).isEqualTo(i);
      }
    }
  }

  @ParameterizedTest
  @EnumSource
  void aHandlerAsksItsCallerSomethingBeforeItTakesALargeBody(Route route) {
    try (var pair = new Pair(route, Wire.MANAGED);
        Buffer body = pair.context.allocate(LARGE)) {
      pair.clientWorker.onMessage(WANTED, question -> question.reply(NULL));
      pair.serverWorker.onMessage(
          UNTAKEN,
          upload ->
              pair.server
                  .request(WANTED, NULL, NULL)
                  .thenAccept(Buffer::close)
                  .thenCompose(_ -> upload.receive())
                  .thenAccept(Buffer::close)
                  .thenCompose(_ -> upload.reply(NULL)));

      await(pair.client.request(UNTAKEN, NULL, body.segment())).close();
    }
  }

  @ParameterizedTest
  @EnumSource
  void aTimedOutRequestToAnIdWithoutAHandlerLeavesNothing(Route route) {
    try (var pair = new Pair(route, Wire.MANAGED)) {
      pair.serverWorker.onMessage(WANTED, ping -> ping.reply(NULL));
      try (Buffer body = pair.context.allocate(LARGE)) {
        var lost = pair.client.request(UNTAKEN, NULL, body.segment());
        await(pair.client.request(WANTED, NULL, NULL)).close();
        assertThat(failureOf(lost.orTimeout(1, TimeUnit.MILLISECONDS)))
            .isInstanceOf(TimeoutException.class);
      }
      await(pair.client.request(WANTED, NULL, NULL)).close();
      pair.awaitIdle();
    }
  }

  @ParameterizedTest
  @EnumSource
  void aSendPastTheWindowEndsOnceThereIsRoomAndNeedsNoReceive(Route route) {
    try (var pair = new Pair(route.context(), builder -> builder.receiveWindow(1))) {
      await(pair.client.send(UNTAKEN, Bytes.pattern(100_000, 1)));
      var past = pair.client.send(WANTED, Bytes.pattern(100_000, 2));
      Waits.until("its envelope is there", () -> pair.serverWorker.stats().heldMessages() == 2);
      assertThat(past).isNotDone();

      Bytes.checkAndClose(await(pair.server.receive(UNTAKEN)), 100_000, 1);
      await(past);
      await(pair.client.closeAsync());
      Bytes.checkAndClose(await(pair.server.receive(WANTED)), 100_000, 2);
    }
  }

  @ParameterizedTest
  @EnumSource
  void aPollerGetsAWantedMessagePastUntakenOnes(Route route) {
    try (var pair = new Pair(route.context(), builder -> builder.receiveWindow(4096));
        Poller poller = pair.context.newPoller()) {
      PollHandler handler =
          (_, _, failure) -> {
            throw failure;
          };
      Link link = poller.connect(pair.listener.localAddress());
      Waits.until("it opens", () -> poller.poll(handler) >= 0 && link.isOpen());
      var wanted = pair.nextAccepted().receive(WANTED);
      MemorySegment data = Bytes.pattern(8, 0);

      for (int i = 0; i <= 2000; i++) {
        long tag = i < 2000 ? UNTAKEN : WANTED;
        Waits.until("it is taken", () -> link.send(tag, data, 0, 8, 0) || poller.poll(handler) < 0);
      }
      Waits.until("it arrives", () -> poller.poll(handler) >= 0 && wanted.isDone());
      await(wanted).close();
      link.abort();
    }
  }

  @ParameterizedTest
  @EnumSource
  void aCancelledSendLeavesNoHoleInAStream(Route route) {
    int size = 1 << 20;
    try (var pair = new Pair(route, Wire.MANAGED)) {
      var sends =
          IntStream.range(0, 60)
              .mapToObj(i -> pair.client.stream().send(Bytes.pattern(size, i)))
              .toList();
      assertThat(sends.get(50).cancel(true)).isTrue();

      MemorySegment into = Bytes.pattern(size, -1);
      for (int i = 0; i < 60; i++) {
        await(pair.server.stream().receiveAll(into));
        Bytes.check(into, size, i);
      }
    }
  }

  @ParameterizedTest
  @EnumSource
  void writableWaitsForRoomAndFailsWithTheConnection(Route route) {
    try (var pair = new Pair(route.context(), builder -> builder.sendQueueLimit(1))) {
      assertThat(pair.client.writable()).isCompleted();
      pair.client.sendSync(UNTAKEN, NULL);
      assertThat(failureOf(pair.client.send(UNTAKEN, NULL)))
          .isInstanceOf(BackPressureException.class);
      var room = pair.client.writable();
      assertThat(room).isNotDone();

      await(pair.server.receive(UNTAKEN)).close();
      await(room);
      assertThat(pair.client.sendSync(UNTAKEN, NULL)).isNotDone();
      var never = pair.client.writable();
      pair.server.abort();
      assertThat(failureOf(never)).isInstanceOf(PeerFailedException.class);
    }
  }
}
