package dev.ucxjava.faults;

import static dev.ucxjava.testing.Waits.await;
import static dev.ucxjava.testing.Waits.failureOf;
import static java.lang.foreign.MemorySegment.NULL;
import static java.lang.foreign.ValueLayout.JAVA_LONG;
import static org.assertj.core.api.Assertions.assertThat;

import dev.ucxjava.Buffer;
import dev.ucxjava.Endpoint;
import dev.ucxjava.Listener;
import dev.ucxjava.UcxException;
import dev.ucxjava.Wire;
import dev.ucxjava.Worker;
import dev.ucxjava.testing.Bytes;
import dev.ucxjava.testing.Pair;
import dev.ucxjava.testing.Route;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.List;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;

/** Cancels, timeouts and closes that race with completion, from both kinds of thread. */
class RaceTest {
  private final Random random = Rounds.random();

  enum Threads {
    PLATFORM,
    VIRTUAL;

    ExecutorService start() {
      return Executors.newSingleThreadExecutor(
          (this == VIRTUAL ? Thread.ofVirtual() : Thread.ofPlatform().daemon()).factory());
    }
  }

  @ParameterizedTest
  @EnumSource
  void aWithdrawalEitherLeavesBufferAndMessageAloneOrLoses(Threads threads) {
    try (var pair = new Pair();
        var racer = threads.start();
        Buffer buffer = pair.context.allocate(8)) {
      MemorySegment into = buffer.segment();
      for (long number = 0; number < Rounds.of("races", 5000); number++) {
        into.set(JAVA_LONG, 0, -1);
        var receive = pair.server.receive(1, into);
        MemorySegment message = MemorySegment.ofArray(new long[] {number});
        var sent = CompletableFuture.supplyAsync(() -> pair.client.send(1, message), racer);
        dawdle(60);
        if (number % 2 == 0) {
          receive.cancel(true);
        } else {
          receive.orTimeout(1, TimeUnit.MICROSECONDS);
        }

        if (await(receive.handle((_, failure) -> failure != null))) {
          try (Buffer late = await(pair.server.receive(1))) {
            assertThat(late.segment().get(JAVA_LONG, 0)).isEqualTo(number);
          }
          assertThat(into.get(JAVA_LONG, 0)).isEqualTo(-1);
        } else {
          assertThat(into.get(JAVA_LONG, 0)).isEqualTo(number);
        }
        await(await(sent));
      }
    }
  }

  @ParameterizedTest
  @EnumSource
  void aSendThatTimedOutKeepsItsMemoryAndArrives(Route route) {
    try (var pair = new Pair(route, Wire.MANAGED)) {
      // So large that freeing it would unmap it.
      int size = 40 << 20;
      try (Arena arena = pair.context.newArena()) {
        var send = pair.client.send(1, Bytes.fill(arena.allocate(size), 1));
        assertThat(failureOf(send.orTimeout(1, TimeUnit.MILLISECONDS)))
            .isInstanceOf(TimeoutException.class);
      }
      Bytes.checkAndClose(await(pair.server.receive(1)), size, 1);
    }
  }

  @ParameterizedTest
  @EnumSource
  void arenasMayCloseUnderATransfer(Threads threads) {
    int size = 2 << 20;
    try (var pair = new Pair();
        var racer = threads.start()) {
      for (int round = 0; round < Rounds.of("races", 5000) / 100; round++) {
        Arena from = pair.context.newArena();
        Arena to = round % 2 == 0 ? pair.context.newArena() : Arena.ofShared();
        MemorySegment source = Bytes.fill(from.allocate(size), round);
        var receive = pair.server.receive(1, to.allocate(size));
        var closed = CompletableFuture.runAsync(to::close, racer);
        dawdle(300);
        var send = pair.client.send(1, source);
        from.close();

        Throwable failure = await(receive.handle((_, thrown) -> thrown));
        if (failure != null) {
          assertThat(failure).hasMessageContaining("arena was closed");
          if (!failure.getMessage().contains("lost")) {
            try (Buffer kept = await(pair.server.receive(1))) {
              Bytes.check(kept.segment(), size, round);
            }
          }
        }
        await(send);
        await(closed);
      }
      pair.awaitIdle();
    }
  }

  @ParameterizedTest
  @CsvSource({"SHARED_MEMORY,PLATFORM", "SHARED_MEMORY,VIRTUAL", "TCP,PLATFORM", "TCP,VIRTUAL"})
  void aCloseAmidSendsDeliversExactlyThoseThatCompleted(Route route, Threads threads) {
    try (var pair = new Pair(route.context(), builder -> builder.receiveWindow(1 << 20));
        var racer = threads.start()) {
      for (int round = 0; round < Rounds.of("races", 5000) / 500; round++) {
        Endpoint client = await(pair.clientWorker.connect(pair.listener.localAddress()));
        Endpoint server = pair.nextAccepted();
        var completed = CompletableFuture.supplyAsync(() -> sendUntilClosed(client), racer);
        int closeAt = random.nextInt(20);
        int received = 0;
        for (; ; received++) {
          if (received == closeAt) {
            client.closeAsync();
          }
          Buffer message = await(server.receive(1).exceptionally(_ -> null));
          if (message == null) {
            break;
          }
          Bytes.check(message.segment(), sizeOf(received), received);
          message.close();
        }
        await(client.closed());
        assertThat(received).isEqualTo(await(completed));
      }
    }
  }

  /** The listener's side matters as much: its clients vanish at every stage of the handshake. */
  @ParameterizedTest
  @CsvSource({"MANAGED,PLATFORM", "MANAGED,VIRTUAL", "PLAIN,PLATFORM"})
  @Timeout(value = 30, unit = TimeUnit.MINUTES)
  void everyFutureEndsWhenTheWorkerClosesUnderItsUsers(Wire wire, Threads threads) {
    try (var pair = new Pair(Route.SHARED_MEMORY, wire);
        var racer = threads.start()) {
      Listener greeter = pair.serverWorker.listen(Pair.ANY_PORT, peer -> peer.send(2, NULL));
      for (int round = 0; round < Rounds.of("races", 5000) / 500; round++) {
        Worker worker = pair.context.workerBuilder().wire(wire).build();
        List<CompletableFuture<?>> started = new CopyOnWriteArrayList<>();
        Runnable use =
            () -> {
              while (true) {
                started.add(worker.receive(1));
                var connecting = worker.connect(greeter.localAddress());
                started.add(connecting);
                started.add(connecting.join().receive(1));
              }
            };
        var user = CompletableFuture.runAsync(use, racer);
        dawdle(10_000);
        worker.close();

        assertThat(failureOf(user))
            .isInstanceOfAny(IllegalStateException.class, UcxException.class);
        started.forEach(future -> await(future.handle((_, _) -> null)));
      }
    }
  }

  private static int sendUntilClosed(Endpoint endpoint) {
    for (int number = 0; ; number++) {
      try {
        endpoint.send(1, Bytes.pattern(sizeOf(number), number)).join();
      } catch (IllegalStateException | CompletionException e) {
        return number;
      }
    }
  }

  private static int sizeOf(int number) {
    return 8 << (number * 5 % 19);
  }

  private void dawdle(int mostMicros) {
    long until = System.nanoTime() + random.nextLong(mostMicros * 1000L);
    while (System.nanoTime() < until) {
      Thread.onSpinWait();
    }
  }
}
