package dev.ucxjava.faults;

import static dev.ucxjava.faults.Processes.SELF;
import static dev.ucxjava.testing.Waits.await;
import static dev.ucxjava.testing.Waits.failureOf;
import static org.assertj.core.api.Assertions.assertThat;

import dev.ucxjava.Context;
import dev.ucxjava.Endpoint;
import dev.ucxjava.RemoteKey;
import dev.ucxjava.Wire;
import dev.ucxjava.Worker;
import dev.ucxjava.testing.Bytes;
import dev.ucxjava.testing.Pair;
import dev.ucxjava.testing.Prerequisites;
import dev.ucxjava.testing.Route;
import dev.ucxjava.testing.Waits;
import java.lang.management.ManagementFactory;
import java.lang.management.ThreadMXBean;
import java.lang.ref.WeakReference;
import java.util.List;
import java.util.Random;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** What must level off, and what an idle worker may use. */
class ResourceTest {
  @ParameterizedTest
  @EnumSource
  @Timeout(value = 30, unit = TimeUnit.MINUTES)
  void connectionsAndRoundTripsLeaveNothingBehind(Route route) {
    if (route == Route.TCP) {
      Prerequisites.ucxThatSurvivesChurn();
    }
    try (var pair = new Pair(route, Wire.MANAGED)) {
      Peer.serveEchoes(pair.serverWorker);
      cycle(pair, 4);
      int descriptors = Processes.descriptors(SELF);
      long segments = Processes.sharedSegments();

      cycle(pair, Rounds.of("cycles", 60));

      Waits.until("descriptors are closed", () -> Processes.descriptors(SELF) <= descriptors);
      Waits.until("segments are detached", () -> Processes.sharedSegments() <= segments);
      Waits.until("the pool is empty", () -> pair.serverWorker.stats().pooledBytesInUse() == 0);
    }
  }

  @ParameterizedTest
  @EnumSource
  void anOpenRegionKeepsNothingOfClientsThatWereCutOff(Route route) {
    try (Context context = route.builder().remoteMemory(true).build()) {
      Worker owner = context.newWorker();
      List<WeakReference<Endpoint>> accepted = new CopyOnWriteArrayList<>();
      var listener = owner.listen(Pair.ANY_PORT, end -> accepted.add(new WeakReference<>(end)));
      RemoteKey key = owner.allocateRegion(4096).key();
      Worker client = context.newWorker();
      for (int i = 0; i < 12; i++) {
        Endpoint endpoint = await(client.connect(listener.localAddress()));
        await(endpoint.attach(key));
        endpoint.abort();
      }
      Waits.until(
          "all but the few that spare objects remember are collected",
          () -> {
            System.gc();
            return accepted.stream().filter(end -> end.refersTo(null)).count() >= 8;
          });
    }
  }

  @ParameterizedTest
  @EnumSource
  void aSleepingWorkerIsWokenByEachMessageAndThenUsesNoCore(Route route)
      throws InterruptedException {
    List<Thread> threads = new CopyOnWriteArrayList<>();
    try (var pair =
        new Pair(route.context(), b -> b.onStart(() -> threads.add(Thread.currentThread())))) {
      Random random = Rounds.random();
      for (int round = 0; round < 20; round++) {
        int size = round % 2 == 0 ? 8 : 2 << 20;
        var received = pair.server.receive(1);
        Thread.sleep(random.nextInt(10));
        (round % 4 < 2 ? Thread.ofVirtual() : Thread.ofPlatform())
            .start(() -> pair.client.send(1, Bytes.pattern(size, 0)));
        Waits.until("it arrives with nobody joining", received::isDone);
        Bytes.checkAndClose(received.resultNow(), size, 0);
      }
      pair.client.close();
      pair.server.receive(1);
      var fromAnyone = pair.serverWorker.receive(1);

      // Processor time, unlike the clock's, does not grow with the machine's load.
      Thread server = threads.getFirst();
      Waits.until(
          "half a second costs under 1% of a core", () -> costOfHalfASecond(server) < 5_000_000);
      assertThat(fromAnyone.cancel(true)).isTrue();
    }
  }

  private static long costOfHalfASecond(Thread thread) {
    ThreadMXBean times = ManagementFactory.getThreadMXBean();
    long before = times.getThreadCpuTime(thread.threadId());
    assertThat(before).isPositive();
    long end = System.nanoTime() + 500_000_000;
    Waits.until("the time is up", () -> System.nanoTime() > end);
    return times.getThreadCpuTime(thread.threadId()) - before;
  }

  /** Every other client is a new worker, and so on shared memory a new neighbour. */
  private static void cycle(Pair pair, int times) {
    for (int i = 0; i < times; i += 2) {
      visit(pair, pair.clientWorker);
      try (Worker passer = pair.context.newWorker()) {
        visit(pair, passer);
      }
    }
    pair.awaitIdle();
  }

  private static void visit(Pair pair, Worker from) {
    Endpoint client = await(from.connect(pair.listener.localAddress()));
    Endpoint server = pair.nextAccepted();
    for (int trip = 0; trip < 100; trip++) {
      await(Peer.echo(client)).close();
    }
    var pending = server.receive(1);
    await(client.closeAsync());
    failureOf(pending);
  }
}
