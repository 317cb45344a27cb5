package dev.ucxjava.rdma;

import static dev.ucxjava.testing.Waits.await;
import static dev.ucxjava.testing.Waits.failureOf;
import static java.lang.foreign.MemorySegment.NULL;
import static org.assertj.core.api.Assertions.assertThat;

import dev.ucxjava.Buffer;
import dev.ucxjava.Delivery;
import dev.ucxjava.MessageRejectedException;
import dev.ucxjava.Wire;
import dev.ucxjava.testing.Bytes;
import dev.ucxjava.testing.Waits;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.ArrayList;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.function.IntPredicate;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** Tags, active messages and requests. */
class MessagingTest {
  private static final int TAG = 1;
  private static final int ID = 2;
  private static final int LARGE = 4 << 20;
  private static final int RECEIVE_SEGMENT = 8256;

  /**
   * Each size up to well past the short sends, each that may or may not fit a receive segment with
   * its headers, and both sides of each power of two, which the library's own thresholds are.
   */
  private static final int[] SIZES =
      Stream.of(
              IntStream.rangeClosed(0, 300),
              IntStream.rangeClosed(RECEIVE_SEGMENT - 70, RECEIVE_SEGMENT + 1),
              IntStream.rangeClosed(9, 20)
                  .flatMap(n -> IntStream.rangeClosed(-1, 1).map(d -> (1 << n) + d)),
              IntStream.of(LARGE + 1))
          .flatMapToInt(sizes -> sizes)
          .toArray();

  private static final long TOTAL = IntStream.of(SIZES).sum();

  private record Arrival(String header, boolean rendezvous, CompletableFuture<Buffer> body) {}

  private final Queue<Arrival> arrivals = new ConcurrentLinkedQueue<>();

  @ParameterizedTest
  @EnumSource
  void tagsOfEverySizeMeetTheirPostedReceives(Wire wire) {
    try (var pair = new RdmaPair(wire);
        Arena arena = pair.context.newArena()) {
      List<Runnable> checks = new ArrayList<>();
      for (int size : SIZES) {
        MemorySegment into = arena.allocate(size);
        var received = pair.server.receive(TAG, into);
        var sent = pair.client.send(TAG, Bytes.fill(arena.allocate(size), size));
        checks.add(() -> Bytes.check(into.asSlice(0, await(received).size()), size, size));
        checks.add(() -> await(sent));
      }
      checks.forEach(Runnable::run);
      pair.assertCarried(TOTAL);
    }
  }

  @ParameterizedTest
  @EnumSource
  void tagsOfEverySizeFromTheHeapWaitInOrder(Wire wire) {
    try (var pair = new RdmaPair(wire)) {
      var sends =
          IntStream.of(SIZES)
              .mapToObj(size -> pair.client.send(TAG, Bytes.pattern(size, size)))
              .toList();
      for (int size : SIZES) {
        check(pair.server.receive(TAG), size, size);
      }
      sends.forEach(Waits::await);
      pair.assertCarried(TOTAL);
    }
  }

  @ParameterizedTest
  @EnumSource
  void activeMessagesOfEverySizeArriveInOrder(Wire wire) {
    try (var pair = recording(new RdmaPair(wire))) {
      var sends =
          IntStream.of(SIZES)
              .mapToObj(n -> pair.client.sendMessage(ID, Bytes.of("#" + n), Bytes.pattern(n, n)))
              .toList();
      for (int size : SIZES) {
        Arrival arrival = nextArrival();
        assertThat(arrival.header()).isEqualTo("#" + size);
        check(arrival.body(), size, size);
      }
      sends.forEach(Waits::await);
      pair.assertCarried(TOTAL);
    }
  }

  @Test
  void activeMessagesArriveOnBothSidesOfUcxsRendezvousThreshold() {
    try (var pair = recording(new RdmaPair(Wire.PLAIN))) {
      int threshold =
          firstSizeAtWhich(
              size -> {
                var sent = pair.client.sendMessage(ID, NULL, Bytes.pattern(size, size));
                Arrival arrival = nextArrival();
                check(arrival.body(), size, size);
                await(sent);
                return arrival.rendezvous();
              });
      pair.assertCarried(2L * threshold);
    }
  }

  @Test
  void tagsArriveOnBothSidesOfUcxsRendezvousThreshold() {
    try (var pair = new RdmaPair(Wire.PLAIN)) {
      int threshold =
          firstSizeAtWhich(
              size -> {
                var sent = pair.client.send(TAG, Bytes.pattern(size, size));
                // The device completes sends in order, and a synchronous one waits for the peer.
                var later = pair.server.receive(TAG + 1);
                await(pair.client.sendSync(TAG + 1, NULL));
                await(later).close();
                boolean waitsForItsReceive = !sent.isDone();
                check(pair.server.receive(TAG), size, size);
                await(sent);
                return waitsForItsReceive;
              });
      pair.assertCarried(2L * threshold);
    }
  }

  @Test
  void theLongestHeaderTravelsByEachDelivery() {
    try (var pair = recording(new RdmaPair())) {
      assertThat(pair.clientWorker.maxHeaderSize()).isEqualTo(8000);
      String header = "h".repeat(8000);
      for (Delivery delivery : Delivery.values()) {
        var sent =
            pair.client.sendMessage(ID, Bytes.of(header), Bytes.pattern(50_000, 1), delivery);
        Arrival arrival = nextArrival();
        assertThat(arrival.header()).isEqualTo(header);
        check(arrival.body(), 50_000, 1);
        await(sent);
      }
      pair.assertCarried(50_000L * Delivery.values().length);
    }
  }

  @Test
  void aBurstOfShortTagsKeepsItsOrderAroundLongOnes() {
    try (var pair = new RdmaPair()) {
      int[] sizes = IntStream.range(0, 3000).map(i -> i % 500 == 499 ? 100_000 : 8).toArray();
      var sends =
          IntStream.range(0, sizes.length)
              .mapToObj(i -> pair.client.send(TAG, Bytes.pattern(sizes[i], i)))
              .toList();
      for (int i = 0; i < sizes.length; i++) {
        check(pair.server.receive(TAG), sizes[i], i);
      }
      sends.forEach(Waits::await);
      pair.assertCarried(IntStream.of(sizes).sum());
    }
  }

  @Test
  void requestsAreAnsweredOrRejected() {
    try (var pair = new RdmaPair()) {
      pair.serverWorker.onMessage(
          ID,
          request ->
              request
                  .receive()
                  .thenCompose(
                      body -> request.reply(body.segment()).whenComplete((_, _) -> body.close())));
      pair.serverWorker.onMessage(
          ID + 1,
          request -> {
            request.reject("not today");
            return null;
          });
      int[] sizes = {0, 8, 5000, 100_000, LARGE};
      var replies =
          IntStream.of(sizes)
              .mapToObj(n -> pair.client.request(ID, NULL, Bytes.pattern(n, n)))
              .toList();
      for (int i = 0; i < sizes.length; i++) {
        check(replies.get(i), sizes[i], sizes[i]);
      }
      assertThat(failureOf(pair.client.request(ID + 1, NULL, Bytes.pattern(LARGE, 0))))
          .isInstanceOf(MessageRejectedException.class)
          .hasMessageContaining("not today");
      pair.assertCarried(2L * IntStream.of(sizes).sum());
    }
  }

  /** Bisects, and so tries the sizes on both sides of the one that it returns. */
  private static int firstSizeAtWhich(IntPredicate holds) {
    int below = 1;
    int above = LARGE;
    assertThat(holds.test(below)).as("rendezvous for one byte").isFalse();
    assertThat(holds.test(above)).as("rendezvous for %d bytes", above).isTrue();
    while (above - below > 1) {
      int middle = (below + above) / 2;
      if (holds.test(middle)) {
        above = middle;
      } else {
        below = middle;
      }
    }
    return above;
  }

  private RdmaPair recording(RdmaPair pair) {
    pair.serverWorker.onMessage(
        ID,
        message -> {
          var arrival =
              new Arrival(Bytes.text(message.header()), message.isRendezvous(), message.receive());
          arrivals.add(arrival);
          return arrival.body();
        });
    return pair;
  }

  private Arrival nextArrival() {
    Waits.until("a message arrives", () -> !arrivals.isEmpty());
    return arrivals.remove();
  }

  private static void check(CompletableFuture<Buffer> message, int size, long seed) {
    try (Buffer buffer = await(message)) {
      Bytes.check(buffer.segment(), size, seed);
    }
  }
}
