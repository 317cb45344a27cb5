package dev.ucxjava;

import static dev.ucxjava.testing.Waits.await;
import static dev.ucxjava.testing.Waits.failureOf;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import dev.ucxjava.testing.Bytes;
import dev.ucxjava.testing.OnEveryPath;
import dev.ucxjava.testing.Pair;
import dev.ucxjava.testing.Route;
import dev.ucxjava.testing.Waits;
import java.net.InetSocketAddress;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.ThreadFactory;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** Which threads do a worker's work: groups, the thread factory, the hook and the executor. */
class WorkerThreadsTest {
  private final List<Thread> made = new CopyOnWriteArrayList<>();
  private final ThreadFactory factory =
      task -> {
        Thread thread = Thread.ofPlatform().daemon().unstarted(task);
        made.add(thread);
        return thread;
      };

  @OnEveryPath
  void aGroupSpreadsItsConnections(Route route, Wire wire) {
    Set<Thread> acceptedOn = ConcurrentHashMap.newKeySet();
    try (Context context = route.context();
        WorkerGroup servers = context.workerBuilder().wire(wire).buildGroup(3);
        WorkerGroup clients = context.workerBuilder().wire(wire).buildGroup(2)) {
      Listener listener =
          servers.listen(
              Pair.ANY_PORT,
              peer -> {
                acceptedOn.add(Thread.currentThread());
                peer.send(1, Bytes.of("welcome"));
              });
      InetSocketAddress address = listener.localAddress();
      for (var connecting : Stream.generate(() -> clients.connect(address)).limit(6).toList()) {
        try (Buffer greeting = await(await(connecting).receive(1))) {
          assertThat(Bytes.text(greeting.segment())).isEqualTo("welcome");
        }
      }
      assertThat(servers.workers()).allMatch(worker -> worker.stats().endpoints() == 2);
      assertThat(clients.workers()).allMatch(worker -> worker.stats().endpoints() == 3);
      assertThat(acceptedOn).hasSizeGreaterThanOrEqualTo(3);

      Worker closed = clients.workers().getFirst();
      closed.close();
      assertThat(await(clients.connect(address)).worker()).isNotSameAs(closed);
      servers.close();
      assertThat(failureOf(clients.connect(address))).isInstanceOf(ConnectFailedException.class);
      assertThatIllegalArgumentException().isThrownBy(() -> context.workerBuilder().buildGroup(0));
    }
  }

  @Test
  void theFactorysThreadRunsTheHookFirstThenCallbacksAndEnds() {
    ThreadLocal<String> prepared = new ThreadLocal<>();
    List<Thread> hooked = new CopyOnWriteArrayList<>();
    CompletableFuture<String> seen = new CompletableFuture<>();
    try (Context context = Context.create()) {
      Runnable hook =
          () -> {
            prepared.set("prepared");
            hooked.add(Thread.currentThread());
          };
      Worker server = context.workerBuilder().threadFactory(factory).onStart(hook).build();
      assertThat(hooked).hasSize(1).isEqualTo(made);
      Listener listener = server.listen(Pair.ANY_PORT, _ -> seen.complete(prepared.get()));
      await(context.newWorker().connect(listener.localAddress()));
      assertThat(await(seen)).isEqualTo("prepared");
    }
    Waits.until("the threads have ended", () -> made.stream().noneMatch(Thread::isAlive));
  }

  @Test
  void aHookThatThrowsFailsTheWholeGroup() {
    RuntimeException noDevice = new IllegalStateException("no device");
    Runnable failsSecond =
        () -> {
          if (made.size() == 2) {
            throw noDevice;
          }
        };
    try (Context context = Context.create()) {
      Worker.Builder builder = context.workerBuilder().threadFactory(factory).onStart(failsSecond);
      assertThatExceptionOfType(UcxException.class)
          .isThrownBy(() -> builder.buildGroup(3))
          .withCause(noDevice);
      Waits.until("the threads have ended", () -> made.stream().noneMatch(Thread::isAlive));
    }
  }

  @Test
  void continuationsRunOnTheExecutorAndMayBlock() {
    CompletableFuture<Thread> ranOn = new CompletableFuture<>();
    CompletableFuture<Void> unblock = new CompletableFuture<>();
    try (ExecutorService executor = Executors.newCachedThreadPool(factory);
        Pair pair = new Pair(builder -> builder.completionExecutor(executor))) {
      pair.server
          .receive(1, Bytes.of(" "))
          .thenRun(
              () -> {
                ranOn.complete(Thread.currentThread());
                await(unblock);
              });
      pair.client.send(1, Bytes.of("a"));
      assertThat(await(ranOn)).isIn(made);
      CompletableFuture<Long> next = pair.server.receive(2, Bytes.of(" ")).thenApply(Received::tag);
      pair.client.send(2, Bytes.of("b"));
      assertThat(await(next)).isEqualTo(2);
      unblock.complete(null);
    }
  }
}
