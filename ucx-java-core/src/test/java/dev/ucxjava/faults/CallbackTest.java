package dev.ucxjava.faults;

import static dev.ucxjava.testing.Waits.await;
import static dev.ucxjava.testing.Waits.failureOf;
import static java.lang.foreign.MemorySegment.NULL;
import static org.assertj.core.api.Assertions.assertThat;

import dev.ucxjava.Buffer;
import dev.ucxjava.Endpoint;
import dev.ucxjava.EndpointClosedException;
import dev.ucxjava.Listener;
import dev.ucxjava.MessageRejectedException;
import dev.ucxjava.Worker;
import dev.ucxjava.testing.Bytes;
import dev.ucxjava.testing.Pair;
import dev.ucxjava.testing.Waits;
import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.Semaphore;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.Supplier;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** User code, in each place where the library calls it, doing all that it should not. */
class CallbackTest {
  private static final int TRIGGER = 10;
  private static final int ANSWER = 11;

  enum Place {
    HANDLER,
    CONTINUATION,
    ALLOCATOR,
    ON_ACCEPT,
    ADDRESS_FILTER,
    RELEASE_OF_A_LOAN
  }

  private final Pair pair = new Pair();
  private final CompletableFuture<Void> entered = new CompletableFuture<>();
  private final CompletableFuture<Void> returned = new CompletableFuture<>();
  private final List<CompletableFuture<Endpoint>> knocks = new ArrayList<>();

  @AfterEach
  void close() {
    knocks.forEach(knock -> knock.thenAccept(Endpoint::closeAsync));
    pair.close();
  }

  @ParameterizedTest
  @EnumSource
  void oneThatWaitsForALockStopsNothing(Place place) {
    var lock = new ReentrantLock();
    lock.lock();
    try {
      runAt(
          place,
          () -> {
            lock.lock();
            lock.unlock();
          });
      assertThatTheServerProgresses();
      assertThat(returned).isNotDone();
    } finally {
      lock.unlock();
    }
    await(returned);
  }

  /** Kotlin and Scala throw checked exceptions from any lambda. */
  @ParameterizedTest
  @EnumSource
  void oneThatThrowsStopsNothing(Place place) {
    runAt(place, () -> sneak(new IOException("thrown by a test")));
    assertThatTheServerProgresses();
  }

  @ParameterizedTest
  @EnumSource
  void oneMaySendAndJoin(Place place) {
    Peer.serveEchoes(pair.clientWorker);
    runAt(
        place,
        () -> {
          Peer.echo(pair.server).join().close();
          var second = Peer.echo(pair.server);
          CompletableFuture.allOf(second).join();
          second.resultNow().close();
        });
    await(returned);
  }

  @ParameterizedTest
  @EnumSource
  void oneMayCloseEverything(Place place) {
    var pending = pair.server.receive(ANSWER);
    runAt(place, pair.context::close);
    await(returned);
    assertThat(failureOf(pending)).isInstanceOf(EndpointClosedException.class);
  }

  @Test
  void aCheckedExceptionReachesWhoeverWaits() {
    var thrown = new IOException("thrown by a test");
    pair.serverWorker.onMessage(TRIGGER, _ -> sneak(thrown));
    assertThat(failureOf(pair.client.request(TRIGGER, NULL, NULL)))
        .isInstanceOf(MessageRejectedException.class)
        .extracting("code")
        .isEqualTo(MessageRejectedException.HANDLER_FAILED);
    var receive = pair.server.receive(TRIGGER, (_, _) -> sneak(thrown));
    pair.client.send(TRIGGER, Bytes.of("kept"));
    assertThat(failureOf(receive)).isSameAs(thrown);
    assertThat(Bytes.textAndClose(await(pair.server.receive(TRIGGER)))).isEqualTo("kept");
  }

  @Test
  void laterHandlersRunBesideOneThatStaysBlocked() {
    var release = new Semaphore(0);
    Peer.serveEchoes(pair.serverWorker);
    runAt(Place.HANDLER, release::acquireUninterruptibly);
    await(Peer.echo(pair.client)).close();
    release.release();
    await(returned);
  }

  @Test
  void aFutureEndsAlthoughItsExecutorThrows() {
    Executor broken = _ -> sneak(new IllegalStateException("thrown by a test"));
    Worker worker = pair.context.workerBuilder().completionExecutor(broken).build();
    Endpoint endpoint = await(worker.connect(pair.listener.localAddress()));
    var size =
        endpoint
            .receive(ANSWER)
            .thenApply(
                message -> {
                  try (message) {
                    return message.segment().byteSize();
                  }
                });
    pair.nextAccepted().send(ANSWER, Bytes.of("four"));
    assertThat(await(size)).isEqualTo(4);
  }

  /** Operations that end within their call would nest such loops until the stack overflows. */
  @Test
  void loopsOfContinuationsKeepTheStackShallow() {
    int count = 30_000;
    MemorySegment into = MemorySegment.ofArray(new byte[8]);
    var sent = new CompletableFuture<Void>();
    var received = new CompletableFuture<Void>();

    repeat(count, () -> pair.client.send(1, into), sent);
    await(sent);
    Waits.until("all have arrived", () -> pair.serverWorker.stats().heldMessages() == count);
    repeat(count, () -> pair.server.receive(1, into), received);
    await(received);
  }

  @Test
  void theStartHookRunsFirstOnTheProgressThread() {
    var hookThread = new CompletableFuture<Thread>();
    var acceptThread = new CompletableFuture<Thread>();
    Worker worker =
        pair.context
            .workerBuilder()
            .onStart(() -> hookThread.complete(Thread.currentThread()))
            .build();
    assertThat(hookThread).isDone();
    var listener = worker.listen(Pair.ANY_PORT, _ -> acceptThread.complete(Thread.currentThread()));
    knock(listener);
    assertThat(await(acceptThread)).isSameAs(await(hookThread));

    var thrown = new IOException("thrown by a test");
    var failing = pair.context.workerBuilder().onStart(() -> sneak(thrown));
    assertThat(failureOf(CompletableFuture.runAsync(failing::build))).hasCause(thrown);
  }

  private static void repeat(
      int times, Supplier<CompletableFuture<?>> operation, CompletableFuture<Void> done) {
    if (times == 0) {
      done.complete(null);
      return;
    }
    operation
        .get()
        .thenRun(() -> repeat(times - 1, operation, done))
        .exceptionally(
            failure -> {
              done.completeExceptionally(failure);
              return null;
            });
  }

  /** Has the server call the code from that place, and returns once it has begun. */
  private void runAt(Place place, Runnable code) {
    Runnable callback =
        () -> {
          entered.complete(null);
          code.run();
          returned.complete(null);
        };
    switch (place) {
      case HANDLER -> {
        pair.serverWorker.onMessage(TRIGGER, _ -> after(callback, null));
        pair.client.sendMessage(TRIGGER, NULL, NULL);
      }
      case CONTINUATION -> pair.server.receive(TRIGGER).thenAccept(Buffer::close).thenRun(callback);
      case ALLOCATOR -> pair.server.receive(TRIGGER, (_, _) -> after(callback, Bytes.of("room")));
      case ON_ACCEPT -> knock(pair.serverWorker.listen(Pair.ANY_PORT, _ -> callback.run()));
      case ADDRESS_FILTER ->
          knock(pair.serverWorker.listen(Pair.ANY_PORT, _ -> after(callback, true), _ -> {}));
      case RELEASE_OF_A_LOAN -> {
        try (Buffer loan = pair.context.borrow(Arena.ofAuto().allocate(8), callback)) {
          pair.server.receive(TRIGGER, loan.segment());
        }
      }
    }
    if (Set.of(Place.CONTINUATION, Place.ALLOCATOR, Place.RELEASE_OF_A_LOAN).contains(place)) {
      pair.client.send(TRIGGER, Bytes.of("go"));
    }
    await(entered);
  }

  private void knock(Listener listener) {
    knocks.add(pair.clientWorker.connect(listener.localAddress()));
  }

  /** Waits without joining, as a joiner would drive the worker itself. */
  private void assertThatTheServerProgresses() {
    var text = pair.server.receive(ANSWER).thenApply(Bytes::textAndClose);
    pair.client.send(ANSWER, Bytes.of("alive"));
    Waits.until("the server's thread runs a continuation", text::isDone);
    assertThat(text).isCompletedWithValue("alive");
  }

  private static <T> T after(Runnable code, T result) {
    code.run();
    return result;
  }

  @SuppressWarnings("unchecked")
  private static <T, E extends Throwable> T sneak(Throwable thrown) throws E {
    throw (E) thrown;
  }
}
