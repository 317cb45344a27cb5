package dev.ucxjava;

import static dev.ucxjava.testing.Waits.await;
import static dev.ucxjava.testing.Waits.failureOf;
import static dev.ucxjava.testing.Waits.until;
import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static java.lang.foreign.ValueLayout.JAVA_LONG;
import static org.assertj.core.api.Assertions.assertThat;

import dev.ucxjava.testing.Bytes;
import dev.ucxjava.testing.OnEveryPath;
import dev.ucxjava.testing.Pair;
import dev.ucxjava.testing.Route;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import org.junit.jupiter.api.Test;

class TagMessagingTest {
  static final int[] SIZES = {0, 1, 8, 100, 256, 257, 8191, 8192, 70_000, 888_884, 5 << 20};

  @OnEveryPath
  void whatWasFlushedOutlivesItsWorker(Route route, Wire wire) {
    try (Pair pair = new Pair(route, wire)) {
      for (int i = 0; i < 200; i++) {
        await(pair.client.send(1, Bytes.pattern(1000, i)));
      }
      await(pair.client.flush());
      pair.client.abort();
      failureOf(pair.server.closed());

      assertThat(pair.serverWorker.stats().heldMessages()).isEqualTo(200);
      assertThat(failureOf(pair.server.flush())).isInstanceOf(PeerFailedException.class);
      for (int i = 0; i < 200; i++) {
        Bytes.checkAndClose(await(pair.serverWorker.receive(1)), 1000, i);
      }
    }
  }

  @OnEveryPath
  void everySizeArrivesInEveryKindOfReceive(Route route, Wire wire) {
    try (Pair pair = new Pair(route, wire);
        Arena arena = pair.context.newArena()) {
      for (int size : SIZES) {
        MemorySegment data = Bytes.fill(arena.allocate(size), size);
        MemorySegment into = arena.allocate(size + 3);

        CompletableFuture<Received> posted = pair.server.receive(1, into);
        await(pair.client.send(1, data));
        assertThat(await(posted).size()).isEqualTo(size);
        Bytes.check(into.asSlice(0, size), size, size);

        CompletableFuture<Void> second = pair.client.send(2, data);
        CompletableFuture<Void> third = pair.client.send(3, data);
        Bytes.check(await(pair.server.receive(3, arena)), size, size);
        try (Buffer pooled = await(pair.server.receive(2))) {
          Bytes.check(pooled.segment(), size, size);
        }
        await(second);
        await(third);
      }
      pair.awaitIdle();
      assertThat(pair.clientWorker.stats().bytesCopied()).isZero();
    }
  }

  @OnEveryPath
  void transportsTellTheRouteTaken(Route route, Wire wire) {
    try (Pair pair = new Pair(route, wire)) {
      assertThat(pair.client.transports().getFirst().toString())
          .isIn(
              switch (route) {
                case SHARED_MEMORY -> List.of("sysv/memory", "posix/memory");
                case TCP -> List.of("tcp/lo");
                case SOCKET -> List.of("socket/tcp");
              });
      assertThat(pair.client.remoteAddress()).contains(pair.listener.localAddress());
      assertThat(pair.server.remoteAddress()).isEqualTo(pair.client.localAddress());
    }
  }

  @OnEveryPath
  void messagesOfOneTagKeepTheirOrder(Route route, Wire wire) {
    try (Pair pair = new Pair(route, wire)) {
      List<CompletableFuture<Void>> sends = new ArrayList<>();
      for (int i = 0; i < 2000; i++) {
        sends.add(pair.client.send(7, Bytes.pattern(sizeOf(i), i)));
      }
      for (int i = 0; i < 2000; i++) {
        try (Buffer message = await(pair.server.receive(7))) {
          Bytes.check(message.segment(), sizeOf(i), i);
        }
      }
      await(CompletableFuture.allOf(sends.toArray(CompletableFuture[]::new)));
      pair.awaitIdle();
    }
  }

  private static int sizeOf(int i) {
    return i % 400 == 399 ? 2 << 20 : i % 3 == 0 ? 20_000 : 8;
  }

  @Test
  void twoClientsOnOneTagNeverGetEachOthersMessages() {
    try (Pair pair = new Pair();
        Worker other = pair.context.newWorker()) {
      Endpoint otherClient = await(other.connect(pair.listener.localAddress()));
      Endpoint otherServer = pair.nextAccepted();
      MemorySegment into = MemorySegment.ofArray(new long[1]);
      for (long i = 0; i < 1000; i++) {
        await(otherClient.send(5, MemorySegment.ofArray(new long[] {-i})));
        await(pair.client.send(5, MemorySegment.ofArray(new long[] {i})));
      }
      for (long i = 0; i < 1000; i++) {
        assertThat(await(pair.server.receive(5, into)).sender()).contains(pair.server);
        assertThat(into.get(JAVA_LONG, 0)).isEqualTo(i);
      }
      CompletableFuture<Received> starved = pair.server.receive(5, into.asSlice(0, 0));
      for (long i = 0; i < 1000; i++) {
        assertThat(await(pair.serverWorker.receive(5, into)).sender()).contains(otherServer);
        assertThat(into.get(JAVA_LONG, 0)).isEqualTo(-i);
      }
      assertThat(starved.cancel(false)).isTrue();
    }
  }

  @OnEveryPath
  void receivesMatchInPostingOrderWhateverTheirKind(Route route, Wire wire) {
    try (Pair pair = new Pair(route, wire)) {
      MemorySegment none = MemorySegment.NULL;
      CompletableFuture<Received> otherRange =
          pair.serverWorker.receive(new TagFilter(0x200, 0xf00), none);
      List<CompletableFuture<Received>> matching =
          List.of(
              pair.serverWorker.receive(0x101, none),
              pair.serverWorker.receive(new TagFilter(0x100, 0xf00), none),
              pair.server.receive(0x101, none),
              pair.server.receive(TagFilter.ANY, none));
      for (int i = 0; i < matching.size(); i++) {
        await(pair.client.send(0x101, none));
        assertThat(await(matching.get(i)).tag()).isEqualTo(0x101);
        assertThat(matching.subList(i + 1, matching.size())).noneMatch(CompletableFuture::isDone);
      }
      await(pair.client.send(0x2ab, none));
      assertThat(await(otherRange).tag()).isEqualTo(0x2ab);
    }
  }

  @Test
  void thePlainWireCarriesAllSixtyFourBits() {
    try (Pair pair = new Pair(Route.SHARED_MEMORY, Wire.PLAIN)) {
      await(pair.client.send(-2, Bytes.of("x")));
      Received received = await(pair.server.receive(TagFilter.ANY, Bytes.of("y")));
      assertThat(received.tag()).isEqualTo(-2);
      assertThat(received.sender()).isEmpty();
    }
  }

  @OnEveryPath
  void aMessageLargerThanItsSegmentFailsAndTouchesNothing(Route route, Wire wire) {
    try (Pair pair = new Pair(route, wire);
        Arena arena = pair.context.newArena()) {
      MemorySegment guarded = arena.allocate(300).fill((byte) 0x55);
      MemorySegment slice = guarded.asSlice(100, 100);
      for (int size : new int[] {101, 1 << 20, 8 << 20}) {
        CompletableFuture<Void> sent = pair.client.send(1, Bytes.pattern(size, 1));
        assertThat(failureOf(pair.server.receive(1, slice)))
            .isInstanceOfSatisfying(
                MessageTruncatedException.class,
                e ->
                    assertThat(List.of(e.size(), e.capacity())).containsExactly((long) size, 100L));
        await(sent);
        assertThat(guarded.toArray(JAVA_BYTE)).containsOnly(0x55);
      }
      for (int size : new int[] {10, 100}) {
        await(pair.client.send(1, Bytes.pattern(size, 2)));
        assertThat(await(pair.server.receive(1, slice)).size()).isEqualTo(size);
        Bytes.check(slice.asSlice(0, size), size, 2);
      }
      assertThat(guarded.asSlice(0, 100).toArray(JAVA_BYTE)).containsOnly(0x55);
      assertThat(guarded.asSlice(200).toArray(JAVA_BYTE)).containsOnly(0x55);
      pair.awaitIdle();
    }
  }

  @Test
  void anAllocatorThatThrowsLeavesTheMessageQueued() {
    try (Pair pair = new Pair()) {
      RuntimeException full = new IllegalStateException("full");
      CompletableFuture<MemorySegment> refused =
          pair.server.receive(
              1,
              (size, alignment) -> {
                throw full;
              });
      await(pair.client.send(1, Bytes.of("first")));
      assertThat(failureOf(refused)).isSameAs(full);
      await(pair.client.send(1, Bytes.of("second")));
      assertThat(Bytes.text(await(pair.server.receive(1, Arena.ofAuto())))).isEqualTo("first");
      assertThat(Bytes.text(await(pair.server.receive(1, Arena.ofAuto())))).isEqualTo("second");
    }
  }

  @Test
  void aTimedOutReceiveIsWithdrawn() {
    try (Pair pair = new Pair();
        Arena arena = pair.context.newArena()) {
      MemorySegment old = Bytes.fill(arena.allocate(64), 1);
      assertThat(failureOf(pair.server.receive(1, old).orTimeout(10, TimeUnit.MILLISECONDS)))
          .isInstanceOf(TimeoutException.class);
      await(pair.client.send(1, Bytes.pattern(64, 2)));
      Bytes.check(await(pair.server.receive(1, arena)), 64, 2);
      Bytes.check(old, 64, 1);
    }
  }

  @OnEveryPath
  void aClaimedMessageIsOutOfOtherReceivesReach(Route route, Wire wire) {
    try (Pair pair = new Pair(route, wire)) {
      assertThat(pair.server.probe(TagFilter.ANY)).isEmpty();
      CompletableFuture<Void> sync = pair.client.sendSync(9, Bytes.of("claimed"));
      until("it arrives", () -> pair.server.probe(TagFilter.ANY).isPresent());
      assertThat(pair.serverWorker.probe(TagFilter.of(9)).orElseThrow().size()).isEqualTo(7);

      try (TagMessage message = await(pair.server.claim(TagFilter.ANY))) {
        assertThat(pair.server.probe(TagFilter.ANY)).isEmpty();
        await(pair.client.send(9, Bytes.of("later")));
        assertThat(Bytes.text(await(pair.server.receive(9, Arena.ofAuto())))).isEqualTo("later");
        assertThat(sync).isNotDone();
        assertThat(Bytes.text(await(message.receive(Arena.ofAuto())))).isEqualTo("claimed");
      }
      await(sync);
      pair.awaitIdle();
    }
  }
}
