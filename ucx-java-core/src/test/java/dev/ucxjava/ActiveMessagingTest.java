package dev.ucxjava;

import static dev.ucxjava.testing.Waits.await;
import static dev.ucxjava.testing.Waits.failureOf;
import static dev.ucxjava.testing.Waits.until;
import static java.lang.foreign.MemorySegment.NULL;
import static java.lang.foreign.ValueLayout.JAVA_LONG;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.ucxjava.testing.Bytes;
import dev.ucxjava.testing.OnEveryPath;
import dev.ucxjava.testing.Pair;
import dev.ucxjava.testing.Route;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

class ActiveMessagingTest {
  private record Kept(ActiveMessage message, CompletableFuture<Void> release) {}

  private final BlockingQueue<Kept> kept = new LinkedBlockingQueue<>();

  private CompletableFuture<Void> keep(ActiveMessage message) {
    CompletableFuture<Void> release = new CompletableFuture<>();
    kept.add(new Kept(message, release));
    return release;
  }

  private Kept nextKept() {
    until("a message arrives", () -> !kept.isEmpty());
    return kept.remove();
  }

  @OnEveryPath
  void aBodyIsFetchedLaterFromAnotherThread(Route route, Wire wire) {
    try (Pair pair = new Pair(route, wire);
        Arena arena = pair.context.newArena()) {
      pair.serverWorker.onMessage(65_535, this::keep);
      for (Delivery delivery : List.of(Delivery.AUTOMATIC, Delivery.EAGER, Delivery.RENDEZVOUS)) {
        for (int size : TagMessagingTest.SIZES) {
          CompletableFuture<Void> sent =
              pair.client.sendMessage(
                  65_535, Bytes.of("header"), Bytes.pattern(size, size), delivery);
          Kept next = nextKept();
          ActiveMessage message = next.message();
          assertThat(Bytes.text(message.header())).isEqualTo("header");
          assertThat(message.sender()).contains(pair.server);
          if (delivery != Delivery.AUTOMATIC && size > 100) {
            assertThat(message.isRendezvous()).isEqualTo(delivery == Delivery.RENDEZVOUS);
          }
          MemorySegment into = arena.allocate(message.size());
          await(message.receiveInto(into));
          Bytes.check(into, size, size);
          next.release().complete(null);
          await(sent);
        }
      }
      pair.awaitIdle();
    }
  }

  @OnEveryPath
  void theLargestHeaderArrives(Route route, Wire wire) {
    try (Pair pair = new Pair(route, wire)) {
      pair.serverWorker.onMessage(0, this::keep);
      int most = pair.clientWorker.maxHeaderSize();
      for (int size : new int[] {0, 100_000, 8 << 20}) {
        CompletableFuture<Void> sent =
            pair.client.sendMessage(0, Bytes.pattern(most, 4), Bytes.pattern(size, 5));
        Kept next = nextKept();
        Bytes.check(next.message().header(), most, 4);
        Bytes.check(await(next.message().receive(Arena.ofAuto())), size, 5);
        next.release().complete(null);
        await(sent);
      }
    }
  }

  @OnEveryPath
  void aHandlerAnswersItsSender(Route route, Wire wire) {
    try (Pair pair = new Pair(route, wire)) {
      pair.clientWorker.onMessage(2, this::keep);
      pair.serverWorker.onMessage(
          1, message -> message.sender().orElseThrow().sendMessage(2, message.header(), NULL));
      await(pair.client.sendMessage(1, Bytes.of("ping"), NULL));
      Kept answer = nextKept();
      assertThat(Bytes.text(answer.message().header())).isEqualTo("ping");
      answer.release().complete(null);
    }
  }

  @OnEveryPath
  void aReleasedMessageFreesItsSenderAndRefusesUse(Route route, Wire wire) {
    try (Pair pair = new Pair(route, wire)) {
      pair.serverWorker.onMessage(1, this::keep);
      CompletableFuture<Void> sent =
          pair.client.sendMessage(1, NULL, Bytes.pattern(1 << 20, 1), Delivery.RENDEZVOUS);
      Kept next = nextKept();
      assertThatThrownBy(() -> next.message().receiveInto(Bytes.of("small")))
          .isInstanceOf(IllegalArgumentException.class)
          .hasMessageContaining("1048576");
      assertThat(sent).isNotDone();
      next.release().complete(null);
      await(sent);
      assertThatThrownBy(() -> next.message().receive()).hasMessageContaining("released");
      pair.awaitIdle();
    }
  }

  @Test
  void messagesWaitForTheirHandlerAndComeInOrder() {
    try (Pair pair = new Pair()) {
      for (long i = 0; i < 100; i++) {
        await(pair.client.sendMessage(3, MemorySegment.ofArray(new long[] {i}), NULL));
      }
      until("they arrive", () -> pair.serverWorker.stats().heldMessages() == 100);
      assertThat(pair.serverWorker.dump()).contains("as active message 3", "without a handler");
      List<Long> seen = new CopyOnWriteArrayList<>();
      pair.serverWorker.onMessage(
          3,
          message -> {
            seen.add(message.header().get(JAVA_LONG, 0));
            return null;
          });
      pair.awaitIdle();
      assertThat(seen).isEqualTo(LongStream.range(0, 100).boxed().toList());
    }
  }

  @ParameterizedTest
  @EnumSource(Route.class)
  void eachRequestGetsItsOwnReply(Route route) {
    try (Pair pair = new Pair(route, Wire.MANAGED)) {
      pair.serverWorker.onMessage(1, this::keep);
      List<CompletableFuture<Buffer>> replies = new ArrayList<>();
      List<Kept> requests = new ArrayList<>();
      for (int size : TagMessagingTest.SIZES) {
        replies.add(pair.client.request(1, NULL, Bytes.pattern(size, size)));
        requests.add(nextKept());
      }
      for (Kept request : requests.reversed()) {
        try (Buffer body = await(request.message().receive())) {
          await(request.message().reply(body.segment()));
        }
        request.release().complete(null);
      }
      for (int i = 0; i < replies.size(); i++) {
        try (Buffer reply = await(replies.get(i))) {
          Bytes.check(reply.segment(), TagMessagingTest.SIZES[i], TagMessagingTest.SIZES[i]);
        }
      }
      pair.awaitIdle();
    }
  }

  @Test
  void aReplyGoesIntoASegmentOrAnAllocatorsMemory() {
    try (Pair pair = new Pair()) {
      pair.serverWorker.onMessage(1, message -> message.reply(message.header()));
      MemorySegment into = Bytes.of("......");
      assertThat(await(pair.client.request(1, Bytes.of("one"), NULL, into)).size()).isEqualTo(3);
      assertThat(Bytes.text(into)).isEqualTo("one...");
      assertThat(Bytes.text(await(pair.client.request(1, Bytes.of("two"), NULL, Arena.ofAuto()))))
          .isEqualTo("two");
    }
  }

  @Test
  void aRequestThatGetsNoReplyFailsWithTheReason() {
    try (Pair pair = new Pair()) {
      pair.serverWorker.onMessage(1, message -> null);
      pair.serverWorker.onMessage(
          2, message -> CompletableFuture.failedStage(new ArithmeticException("odd")));
      pair.serverWorker.onMessage(
          3,
          message -> {
            message.reject("not today");
            return null;
          });
      List<String> reasons = List.of("without a reply", "its handler failed", "not today");
      for (int id = 1; id <= 3; id++) {
        assertThat(failureOf(pair.client.request(id, NULL, Bytes.pattern(2 << 20, 0))))
            .isInstanceOf(MessageRejectedException.class)
            .hasMessageContaining(reasons.get(id - 1));
      }
      await(pair.client.sendMessage(1, NULL, Bytes.of("x"), Delivery.CONFIRMED));
      assertThat(failureOf(pair.client.sendMessage(3, NULL, Bytes.of("x"), Delivery.CONFIRMED)))
          .hasMessageContaining("not today");
      pair.awaitIdle();
    }
  }

  @Test
  void theReplyToACancelledRequestIsDropped() {
    try (Pair pair = new Pair()) {
      pair.serverWorker.onMessage(1, this::keep);
      CompletableFuture<Buffer> reply = pair.client.request(1, NULL, NULL);
      Kept request = nextKept();
      assertThat(reply.cancel(false)).isTrue();
      await(request.message().reply(Bytes.pattern(4 << 20, 1)));
      request.release().complete(null);
      pair.awaitIdle();
    }
  }
}
