package dev.ucxjava.overload;

import static dev.ucxjava.testing.Waits.await;
import static dev.ucxjava.testing.Waits.failureOf;
import static java.lang.foreign.MemorySegment.NULL;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;

import dev.ucxjava.ActiveMessage;
import dev.ucxjava.BackPressureException;
import dev.ucxjava.Buffer;
import dev.ucxjava.Context;
import dev.ucxjava.Delivery;
import dev.ucxjava.Endpoint;
import dev.ucxjava.FrameList;
import dev.ucxjava.IncomingFrames;
import dev.ucxjava.MessageTooLargeException;
import dev.ucxjava.TagFilter;
import dev.ucxjava.TagMessage;
import dev.ucxjava.UcxException;
import dev.ucxjava.Worker;
import dev.ucxjava.testing.Bytes;
import dev.ucxjava.testing.Leftovers;
import dev.ucxjava.testing.Pair;
import dev.ucxjava.testing.Route;
import dev.ucxjava.testing.Waits;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.LongAccumulator;
import java.util.function.UnaryOperator;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** A worker whose pool is at its limit. Its client has a pool of its own. */
class PoolLimitTest {
  private static final int ID = 1;
  private static final int PING = 2;
  private static final int MIB = 1 << 20;
  private static final int LIMIT = 16 * MIB;

  private Context limited;
  private Context ample;
  private Worker worker;
  private Endpoint server;
  private Endpoint client;

  private void connect(Route route, UnaryOperator<Worker.Builder> settings) {
    limited = route.builder().poolLimit(LIMIT).build();
    ample = route.context();
    worker = settings.apply(limited.workerBuilder()).build();
    worker.onMessage(PING, ping -> ping.reply(NULL));
    var accepted = new CompletableFuture<Endpoint>();
    client =
        await(
            ample
                .newWorker()
                .connect(worker.listen(Pair.ANY_PORT, accepted::complete).localAddress()));
    server = await(accepted);
  }

  private void connect(Route route) {
    connect(route, builder -> builder);
  }

  @AfterEach
  void close() {
    try (var _ = limited;
        var _ = ample) {
      client.closeAsync();
      server.closeAsync();
      Leftovers.requireNone(Duration.ofSeconds(20), worker, client.worker());
    }
  }

  @ParameterizedTest
  @EnumSource
  void aReceiveWaitsWithItsBodyAtTheSenderAndCanBeCancelled(Route route) {
    connect(route);
    client.send(ID, Bytes.pattern(12 * MIB, 1));
    var second = client.send(ID, Bytes.pattern(MIB, 2));
    client.send(ID, Bytes.pattern(MIB, 3));
    Buffer first = await(server.receive(ID));
    var waiting = server.receive(ID);
    Waits.until(
        "it shows", () -> worker.dump().contains("waiting for room for 1048576 bytes in the pool"));
    await(client.request(PING, NULL, NULL)).close();
    assertThat(second).isNotDone();

    assertThat(waiting.cancel(true)).isTrue();
    var again = List.of(server.receive(ID), server.receive(ID));
    Bytes.checkAndClose(first, 12 * MIB, 1);
    Bytes.checkAndClose(await(again.get(0)), MIB, 2);
    Bytes.checkAndClose(await(again.get(1)), MIB, 3);
  }

  @ParameterizedTest
  @EnumSource
  void anOrderlyCloseLosesNoMessageThatWaitsForRoom(Route route) {
    connect(route);
    client.send(ID, Bytes.pattern(12 * MIB, 1));
    try (Buffer _ = await(server.receive(ID))) {
      var waiting = server.receive(ID);
      await(client.send(ID, Bytes.pattern(20_000, 2)));
      Waits.until("it waits", () -> worker.dump().contains("poolLimit"));
      await(client.closeAsync());
      Bytes.checkAndClose(await(waiting), 20_000, 2);
    }
  }

  @ParameterizedTest
  @EnumSource
  void twoPeersWhoseSendsFillTheirPoolsStillReceive(Route route) {
    connect(route);
    int size = 10 * MIB;
    try (Context other = route.builder().poolLimit(LIMIT).build()) {
      var accepted = new CompletableFuture<Endpoint>();
      var listener = worker.listen(Pair.ANY_PORT, accepted::complete);
      var sides =
          List.of(await(other.newWorker().connect(listener.localAddress())), await(accepted));

      var sends = sides.stream().map(side -> side.send(ID, Bytes.pattern(size, 1))).toList();
      var receives = sides.stream().map(side -> side.receive(ID)).toList();

      receives.forEach(receive -> Bytes.checkAndClose(await(receive), size, 1));
      sends.forEach(Waits::await);
      await(sides.getFirst().closeAsync());
    }
  }

  @ParameterizedTest
  @EnumSource
  void whatCouldNeverFitFailsAtOnce(Route route) {
    connect(route);
    assertThatExceptionOfType(UcxException.class)
        .isThrownBy(() -> limited.allocate(LIMIT + 1))
        .withMessageContaining("poolLimit of " + LIMIT);
    assertThat(failureOf(server.send(ID, Bytes.pattern(LIMIT + 1, 0))))
        .isInstanceOf(MessageTooLargeException.class);
    try (Buffer _ = limited.allocate(LIMIT)) {
      assertThatExceptionOfType(UcxException.class).isThrownBy(() -> limited.allocate(1));
      assertThat(failureOf(server.send(ID, Bytes.pattern(MIB, 0))))
          .isInstanceOf(BackPressureException.class)
          .hasMessageContaining("poolLimit");
    }

    client.send(ID, Bytes.pattern(13 * MIB, 0));
    assertThat(failureOf(server.receive(ID)))
        .isInstanceOf(MessageTooLargeException.class)
        .hasMessageContaining("poolLimit");
    client.frames().send(ID, List.of(Bytes.pattern(7 * MIB, 0), Bytes.pattern(7 * MIB, 0)));
    assertThat(failureOf(server.frames().receive(ID))).isInstanceOf(MessageTooLargeException.class);

    client.send(ID, Bytes.pattern(13 * MIB, 1));
    try (TagMessage claimed = await(server.claim(TagFilter.ANY));
        Arena arena = limited.newArena()) {
      assertThat(failureOf(claimed.receive())).isInstanceOf(MessageTooLargeException.class);
      Bytes.check(await(claimed.receive(arena)), 13 * MIB, 1);
    }
    client.frames().send(ID, List.of(Bytes.pattern(7 * MIB, 1), Bytes.pattern(7 * MIB, 2)));
    try (IncomingFrames claimed = await(server.frames().claim(ID));
        Arena arena = limited.newArena()) {
      assertThat(failureOf(claimed.receive())).isInstanceOf(MessageTooLargeException.class);
      Bytes.check(
          await(claimed.receive(frame -> arena.allocate(frame.size()))).segments().getLast(),
          7 * MIB,
          2);
    }
  }

  @ParameterizedTest
  @EnumSource
  void listsOfFramesTakeTheirMemoryAllOrNothing(Route route) {
    connect(route);
    for (int i = 0; i < 4; i++) {
      client.frames().send(ID, List.of(Bytes.pattern(4 * MIB, i), Bytes.pattern(4 * MIB, -i)));
    }
    var first = server.frames().receive(ID);
    var cancelled = server.frames().receive(ID);
    try (FrameList _ = await(first)) {
      Waits.until("the second waits", () -> worker.dump().contains("poolLimit"));
      assertThat(worker.stats().pooledBytesInUse()).isLessThan(9 * MIB);
      assertThat(cancelled.cancel(true)).isTrue();
    }
    for (int i = 1; i < 4; i++) {
      try (FrameList list = await(server.frames().receive(ID))) {
        Bytes.check(list.segments().get(1), 4 * MIB, -i);
      }
    }
  }

  @ParameterizedTest
  @EnumSource
  void putsToASlowStoreStayWithinTheLimit(Route route) {
    connect(route, builder -> builder.receiveWindow(MIB));
    var peak = new LongAccumulator(Math::max, 0);
    Executor slowly = CompletableFuture.delayedExecutor(2, TimeUnit.MILLISECONDS);
    worker.onMessage(
        ID,
        put ->
            put.receive()
                .thenComposeAsync(
                    body -> {
                      try (body) {
                        peak.accumulate(worker.stats().pooledBytesInUse());
                        return put.reply(NULL);
                      }
                    },
                    slowly));

    try (Buffer block = ample.allocate(4 * MIB)) {
      IntStream.range(0, 200)
          .mapToObj(
              i ->
                  client
                      .request(ID, NULL, block.segment().asSlice(0, 4 * MIB >> i % 8))
                      .thenAccept(Buffer::close))
          .toList()
          .forEach(Waits::await);
    }
    assertThat(peak.get()).isBetween(4L * MIB, (long) LIMIT);
  }

  @ParameterizedTest
  @EnumSource
  void repliesFromTheHeapWaitForRoom(Route route) {
    connect(route);
    MemorySegment head = Bytes.pattern(4 * MIB, 1);
    worker.onMessage(ID, get -> get.reply(List.of(head.asSlice(0, 100), head.asSlice(100))));

    IntStream.range(0, 50)
        .mapToObj(
            _ ->
                client
                    .request(ID, NULL, NULL)
                    .thenAccept(reply -> Bytes.checkAndClose(reply, 4 * MIB, 1)))
        .toList()
        .forEach(Waits::await);
  }

  @ParameterizedTest
  @EnumSource
  void aCloseSendsTheReplyThatWaitedForRoom(Route route) {
    connect(route);
    worker.onMessage(ID, get -> get.reply(Bytes.pattern(MIB, 1)));
    Buffer ballast = limited.allocate(LIMIT);
    var reply = client.request(ID, NULL, NULL);
    Waits.until("it waits", () -> worker.dump().contains("poolLimit"));

    var closed = server.closeAsync();
    ballast.close();

    Bytes.checkAndClose(await(reply), MIB, 1);
    await(closed);
  }

  @ParameterizedTest
  @EnumSource
  void oneClientsTimeoutDoesNotEndAPublisher(Route route) {
    connect(route);
    var items = new Collector<Buffer>(Long.MAX_VALUE);
    worker.publisher(ID, ActiveMessage::receive).subscribe(items);
    client.send(ID, Bytes.pattern(12 * MIB, 0));
    try (Buffer _ = await(server.receive(ID))) {
      var given = client.sendMessage(ID, NULL, Bytes.pattern(MIB, 1), Delivery.CONFIRMED);
      Waits.until("it waits", () -> worker.dump().contains("poolLimit"));
      given.cancel(true);
      Waits.until("it is given up", () -> !worker.dump().contains("poolLimit"));
    }

    client.sendMessage(ID, NULL, Bytes.pattern(100, 2));

    Bytes.checkAndClose(await(items.first), 100, 2);
  }

  @ParameterizedTest
  @EnumSource
  void unsentRepliesHoldBackRequestsAndNothingElse(Route route) {
    connect(route, builder -> builder.sendQueueLimit(MIB));
    var handled = new AtomicInteger();
    var told = new CompletableFuture<Void>();
    MemorySegment block = Bytes.pattern(2 * MIB, 0);
    // This time the limited worker asks, and cannot take the replies.
    Worker answering = ample.workerBuilder().sendQueueLimit(MIB).build();
    answering.onMessage(
        ID,
        get -> {
          handled.incrementAndGet();
          return get.reply(block);
        });
    answering.onMessage(
        PING,
        _ -> {
          told.complete(null);
          return null;
        });
    try (Endpoint asking =
        await(worker.connect(answering.listen(Pair.ANY_PORT, _ -> {}).localAddress()))) {
      client.send(ID, Bytes.pattern(12 * MIB, 0));
      Buffer ballast = await(server.receive(ID));
      var replies =
          IntStream.range(0, 20)
              .mapToObj(_ -> asking.request(ID, NULL, NULL).thenAccept(Buffer::close))
              .toList();
      asking.sendMessage(PING, NULL, NULL);
      await(told);
      assertThat(handled).hasValue(1);

      ballast.close();
      replies.forEach(Waits::await);
    }
  }
}
