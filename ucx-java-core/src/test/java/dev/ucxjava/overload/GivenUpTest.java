package dev.ucxjava.overload;

import static dev.ucxjava.testing.Waits.await;
import static dev.ucxjava.testing.Waits.failureOf;
import static java.lang.foreign.MemorySegment.NULL;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import dev.ucxjava.ActiveMessage;
import dev.ucxjava.Buffer;
import dev.ucxjava.Context;
import dev.ucxjava.Endpoint;
import dev.ucxjava.FrameList;
import dev.ucxjava.MessageRejectedException;
import dev.ucxjava.PeerFailedException;
import dev.ucxjava.Reconnector;
import dev.ucxjava.Wire;
import dev.ucxjava.Worker;
import dev.ucxjava.WorkerGroup;
import dev.ucxjava.testing.Bytes;
import dev.ucxjava.testing.Pair;
import dev.ucxjava.testing.Route;
import dev.ucxjava.testing.Waits;
import java.lang.foreign.MemorySegment;
import java.lang.management.ManagementFactory;
import java.nio.charset.StandardCharsets;
import java.time.Duration;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** Work that is given up where it waits between two stages, and what a peer leaves there. */
class GivenUpTest {
  private static final int ID = 1;
  private static final int MIB = 1 << 20;

  @ParameterizedTest
  @EnumSource
  void aDrainTurnsAwayTheRequestsThatASubscriberHasNotAskedFor(Route route) {
    try (var pair = new Pair(route, Wire.MANAGED)) {
      pair.serverWorker.publisher(ID, ActiveMessage::receive).subscribe(new Collector<>(0));
      pair.client.request(ID, NULL, NULL).cancel(true);
      var request = pair.client.request(ID, NULL, NULL);
      Waits.until(
          "only the second waits",
          () ->
              pair.server.traffic().messagesReceived() == 2
                  && pair.serverWorker.stats().heldMessages() == 1);

      await(pair.serverWorker.drain(Duration.ofMinutes(1)));

      assertThat(((MessageRejectedException) failureOf(request)).code())
          .isEqualTo(MessageRejectedException.CLOSED);
    }
  }

  @ParameterizedTest
  @EnumSource
  void requestsThatAreCancelledWhileHeldBackLeaveTheHeap(Route route) {
    try (Context servers = route.context();
        Context clients = route.builder().poolLimit(16 * MIB).build()) {
      Worker server = servers.workerBuilder().sendQueueLimit(MIB).build();
      server.onMessage(ID, get -> get.reply(Bytes.pattern(2 * MIB, 0)));
      var accepted = new CompletableFuture<Endpoint>();
      Endpoint client =
          await(
              clients
                  .newWorker()
                  .connect(server.listen(Pair.ANY_PORT, accepted::complete).localAddress()));
      await(accepted).send(ID, Bytes.pattern(12 * MIB, 0));
      try (Buffer _ = await(client.receive(ID))) {
        client.request(ID, NULL, NULL);
        Waits.until("the reply waits", () -> client.worker().dump().contains("poolLimit"));
        long before = heapInUse();
        long held = server.stats().heldMessages();

        MemorySegment header = Bytes.pattern(8000, 0);
        for (int round = 0; round < 20; round++) {
          var requests =
              Stream.generate(() -> client.request(ID, header, NULL)).limit(200).toList();
          Waits.until("they are held back", () -> server.stats().heldMessages() == held + 200);
          requests.forEach(request -> request.cancel(true));
          Waits.until("they are dropped", () -> server.stats().heldMessages() == held);
        }

        assertThat(heapInUse() - before).isLessThan(16 * MIB);
        client.abort();
      }
    }
  }

  @ParameterizedTest
  @EnumSource
  void aCancelWhileTheAllocatorRunsLeavesTheMessage(Route route) {
    try (var pair = new Pair(route, Wire.MANAGED)) {
      var allocator = new StalledAllocator();
      var receive = pair.server.receive(ID, (size, _) -> allocator.allocate(size));
      pair.client.send(ID, Bytes.pattern(2 * MIB, 1));

      allocator.cancelMeanwhile(receive);

      Bytes.checkAndClose(await(pair.server.receive(ID)), 2 * MIB, 1);
    }
  }

  @ParameterizedTest
  @EnumSource
  void aCancelWhileTheAllocatorRunsLeavesTheList(Route route) {
    try (var pair = new Pair(route, Wire.MANAGED)) {
      var allocator = new StalledAllocator();
      var receive = pair.server.frames().receive(ID, frame -> allocator.allocate(frame.size()));
      pair.client.frames().send(ID, List.of(Bytes.pattern(100, 1), Bytes.pattern(2 * MIB, 2)));

      allocator.cancelMeanwhile(receive);

      try (FrameList list = await(pair.server.frames().receive(ID))) {
        Bytes.check(list.segments().getLast(), 2 * MIB, 2);
      }
    }
  }

  @Test
  void aListOfTooManyFramesIsRefusedAtBothEnds() {
    try (var pair = new Pair()) {
      assertThatIllegalArgumentException()
          .isThrownBy(() -> pair.client.frames().send(ID, Collections.nCopies(65_537, NULL)))
          .withMessageContaining("at most 65536");
      MemorySegment forged = MemorySegment.ofArray(new long[2 + 65_537]);
      forged.copyFrom(MemorySegment.ofArray("ucxjfrm1".getBytes(StandardCharsets.US_ASCII)));

      pair.client.send(ID, forged);

      assertThat(failureOf(pair.server.frames().receive(ID)))
          .hasMessageContaining("expected a list");
    }
  }

  @ParameterizedTest
  @EnumSource
  void theUnreadStreamOfAFailedPeerIsDroppedInTime(Route route) {
    try (var pair =
        new Pair(route.context(), builder -> builder.peerTimeout(Duration.ofSeconds(2)))) {
      MemorySegment head = MemorySegment.ofArray(new byte[16]);
      await(pair.client.stream().send(Bytes.pattern(10_000, 0)));
      await(pair.server.stream().receive(head));
      pair.client.abort();
      failureOf(pair.server.closed());
      await(pair.server.stream().receive(head));

      Waits.until("its bytes have gone", () -> pair.serverWorker.stats().pooledBytesInUse() == 0);

      assertThat(failureOf(pair.server.stream().receive(head)))
          .isInstanceOf(PeerFailedException.class);
    }
  }

  @ParameterizedTest
  @EnumSource
  void aReconnectorDropsWhatAnEndpointThatItReplacedHasLeft(Route route) {
    try (var pair = new Pair(route, Wire.MANAGED);
        Reconnector server = pair.clientWorker.reconnector(pair.listener.localAddress())) {
      Endpoint first = await(server.endpoint());
      try (Endpoint accepted = pair.nextAccepted()) {
        await(accepted.send(ID, Bytes.of("never taken")));
      }
      await(first.closed());
      assertThat(pair.clientWorker.stats().heldMessages()).isOne();

      assertThat(await(server.endpoint())).isNotSameAs(first);

      Waits.until("it is dropped", () -> pair.clientWorker.stats().heldMessages() == 0);
    }
  }

  @Test
  void aGroupPassesOverAWorkerThatDrains() {
    try (Context context = Context.create();
        WorkerGroup group = context.workerBuilder().buildGroup(2)) {
      var handling = new CompletableFuture<Worker>();
      var handled = new CompletableFuture<Void>();
      for (Worker worker : group.workers()) {
        worker.onMessage(
            ID,
            _ -> {
              handling.complete(worker);
              return handled;
            });
      }
      var address = group.listen(Pair.ANY_PORT, _ -> {}).localAddress();
      Worker client = context.newWorker();
      await(client.connect(address));
      await(client.connect(address)).sendMessage(ID, NULL, NULL);
      await(client.connect(address));
      var drained = await(handling).drain(Duration.ofMinutes(1));

      assertThat(await(client.connect(address)).isOpen()).isTrue();

      handled.complete(null);
      await(drained);
    }
  }

  private static long heapInUse() {
    System.gc();
    return ManagementFactory.getMemoryMXBean().getHeapMemoryUsage().getUsed();
  }

  private static final class StalledAllocator {
    private final CompletableFuture<Void> called = new CompletableFuture<>();
    private final CompletableFuture<Void> released = new CompletableFuture<>();

    MemorySegment allocate(long size) {
      called.complete(null);
      await(released);
      return MemorySegment.ofArray(new byte[(int) size]);
    }

    void cancelMeanwhile(CompletableFuture<?> receive) {
      await(called);
      boolean cancelled = receive.cancel(true);
      released.complete(null);
      assertThat(cancelled).isTrue();
    }
  }
}
