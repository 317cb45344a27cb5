package dev.ucxjava;

import static dev.ucxjava.testing.Waits.await;
import static dev.ucxjava.testing.Waits.failureOf;
import static dev.ucxjava.testing.Waits.until;
import static java.lang.foreign.ValueLayout.JAVA_INT_UNALIGNED;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.ucxjava.testing.Bytes;
import dev.ucxjava.testing.OnEveryPath;
import dev.ucxjava.testing.Pair;
import dev.ucxjava.testing.Route;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

class FramesTest {
  private static final int[] SIZES = {0, 3, 300, 0, 70_000, 2 << 20, 1, 0};
  private static final FrameAllocator BROKEN =
      _ -> {
        throw new OutOfMemoryError("no room");
      };

  @OnEveryPath
  void framesKeepTheirBoundariesInEveryKindOfReceive(Route route, Wire wire) {
    try (Pair pair = new Pair(route, wire);
        Arena ours = pair.context.newArena();
        Arena foreign = Arena.ofShared()) {
      Frames in = pair.server.frames();
      CompletableFuture<FrameList> posted = in.receive(1, FrameAllocator.of(ours, ours));
      List<CompletableFuture<Void>> sends =
          IntStream.range(0, 3)
              .mapToObj(i -> pair.client.frames().send(1, list(i, SIZES)))
              .toList();
      pair.client.frames().send(1, List.of());

      check(await(posted), 0, SIZES);
      check(await(in.receive(1, frame -> foreign.allocate(frame.size() + 5))), 1, SIZES);
      FrameList pooled = await(in.receive(1));
      assertThat(pooled.sender().isPresent()).isEqualTo(wire == Wire.MANAGED);
      check(pooled, 2, SIZES);
      check(await(in.receive(1)), 0);
      sends.forEach(send -> await(send));
      pair.awaitIdle();
    }
  }

  @ParameterizedTest
  @EnumSource
  void listsOfSeveralThreadsAndPeersNeverMix(Wire wire) {
    int lists = 200;
    int[] sizes = {4, 20_000, 9, 0, 500};
    try (Pair pair = new Pair(Route.SHARED_MEMORY, wire)) {
      Worker third = pair.context.workerBuilder().wire(wire).build();
      List<Endpoint> senders =
          List.of(pair.client, await(third.connect(pair.listener.localAddress())));
      FrameReceiver in = wire == Wire.MANAGED ? pair.serverWorker.frames() : pair.server.frames();
      List<CompletableFuture<FrameList>> receives =
          IntStream.range(0, lists).mapToObj(_ -> in.receive(1)).toList();
      for (int i = 0; i < lists; i++) {
        List<MemorySegment> frames = list(i, sizes);
        frames.getFirst().set(JAVA_INT_UNALIGNED, 0, i);
        Endpoint sender = senders.get(i % 2);
        Thread.startVirtualThread(() -> sender.frames().send(1, frames));
      }

      List<Integer> seeds = new ArrayList<>();
      for (CompletableFuture<FrameList> receive : receives) {
        FrameList received = await(receive);
        int seed = received.segments().getFirst().get(JAVA_INT_UNALIGNED, 0);
        seeds.add(seed);
        Bytes.fill(received.segments().getFirst(), seed);
        check(received, seed, sizes);
      }
      assertThat(seeds).doesNotHaveDuplicates();
      pair.awaitIdle();
    }
  }

  @Test
  void aListPassesATinyWindowWholeOrNotAtAll() {
    int[] sizes = Collections.nCopies(300, 10_000).stream().mapToInt(size -> size).toArray();
    try (Pair pair =
        new Pair(worker -> worker.receiveWindow(1).maxMessageSize(10_000).sendQueueLimit(1))) {
      Frames out = pair.client.frames();
      assertThat(failureOf(out.send(1, list(0, 5, 10_001, 5))))
          .isInstanceOf(MessageTooLargeException.class);
      await(pair.client.send(9, MemorySegment.NULL));

      CompletableFuture<Void> sent = out.send(1, list(1, sizes));
      assertThat(failureOf(out.send(1, list(2, 5, 5)))).isInstanceOf(BackPressureException.class);
      await(pair.server.receive(9)).close();
      IncomingFrames claimed = await(pair.server.frames().claim(1));
      assertThat(sent.cancel(false)).isTrue();

      check(await(claimed.receive()), 1, sizes);
      pair.awaitIdle();
    }
  }

  @Test
  void listsAndStreamsPassWhileAnUntakenMessageFillsMostOfTheWindow() {
    int[] sizes = IntStream.range(0, 100).map(_ -> 5000).toArray();
    try (Pair pair = new Pair(worker -> worker.receiveWindow(1 << 20))) {
      pair.client.send(9, Bytes.pattern(1_000_000, 0));
      pair.client.frames().send(1, list(1, sizes));
      until("the window is full", () -> pair.serverWorker.stats().heldMessages() == 102);
      check(await(pair.server.frames().receive(1)), 1, sizes);

      pair.client.stream().send(list(2, sizes));
      await(pair.server.stream().receiveAll(Bytes.pattern(100 * 5000, 0)));
      await(pair.server.receive(9)).close();
      pair.awaitIdle();
    }
  }

  @ParameterizedTest
  @EnumSource
  void aListThatIsNotWantedLeavesNothingBehind(Wire wire) {
    try (Pair pair = new Pair(Route.SHARED_MEMORY, wire);
        Arena arena = pair.context.newArena()) {
      Frames in = pair.server.frames();
      assertThat(in.receive(1).cancel(false)).isTrue();
      pair.client.send(1, Bytes.pattern(24, 0));
      List<CompletableFuture<Void>> sends =
          IntStream.range(0, 3)
              .mapToObj(i -> pair.client.frames().send(1, list(i, SIZES)))
              .toList();

      assertThat(failureOf(in.receive(1))).hasMessageContaining("an ordinary message of 24 bytes");
      assertThat(failureOf(in.receive(1, BROKEN))).hasMessage("no room");
      await(in.claim(1)).close();

      IncomingFrames claimed = await(in.claim(1));
      assertThat(claimed.frames().get(4)).isEqualTo(new Frame(70_000, false));
      assertThat(failureOf(claimed.receive(BROKEN))).hasMessage("no room");
      try (Buffer small = pair.context.allocate(300)) {
        assertThat(failureOf(claimed.receive(_ -> small.segment())))
            .hasMessageContaining("300 bytes in place of 70000");
      }
      check(await(claimed.receive(FrameAllocator.of(arena, arena))), 2, SIZES);
      assertThatThrownBy(claimed::receive).hasMessageContaining("already");
      sends.forEach(send -> await(send));
      pair.awaitIdle();
    }
  }

  @Test
  void aListThatBreaksOffFreesTheFramesThatCame() {
    try (Pair pair = new Pair(worker -> worker.receiveWindow(25_000))) {
      CompletableFuture<Void> sent = pair.client.frames().send(1, list(0, 9000, 9000, 9000, 9000));
      IncomingFrames claimed = await(pair.server.frames().claim(1));
      until("all but the last have come", () -> pair.clientWorker.stats().pendingOperations() == 1);
      pair.client.abort();
      failureOf(pair.server.closed());

      assertThat(failureOf(sent)).isInstanceOf(EndpointClosedException.class);
      assertThat(failureOf(claimed.receive())).isInstanceOf(PeerFailedException.class);
      pair.awaitIdle();
    }
  }

  @Test
  void thePlainWireRefusesListsFromAnyPeerAndPublishers() {
    try (Context context = Context.create()) {
      Worker worker = context.workerBuilder().wire(Wire.PLAIN).build();
      assertThatThrownBy(worker::frames).hasMessageContaining("needs the managed wire");
      assertThatThrownBy(() -> worker.publisher(1, ActiveMessage::receive))
          .hasMessageContaining("needs the managed wire");
    }
  }

  static List<MemorySegment> list(int seed, int... sizes) {
    return IntStream.range(0, sizes.length)
        .mapToObj(i -> Bytes.pattern(sizes[i], seed + 1000L * i))
        .toList();
  }

  /** Checks that it is what {@link #list} gave, and closes it. */
  static void check(FrameList received, int seed, int... sizes) {
    try (received) {
      assertThat(received.segments()).hasSize(sizes.length);
      for (int i = 0; i < sizes.length; i++) {
        Bytes.check(received.segments().get(i), sizes[i], seed + 1000L * i);
      }
    }
  }
}
