package dev.ucxjava.ucxx;

import static dev.ucxjava.testing.Waits.await;
import static dev.ucxjava.testing.Waits.failureOf;
import static dev.ucxjava.testing.Waits.until;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.ucxjava.CloseTimeoutException;
import dev.ucxjava.Context;
import dev.ucxjava.EndpointClosedException;
import dev.ucxjava.Listener;
import dev.ucxjava.PeerFailedException;
import dev.ucxjava.Wire;
import dev.ucxjava.Worker;
import dev.ucxjava.testing.Bytes;
import dev.ucxjava.testing.Pair;
import dev.ucxjava.testing.Route;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;

class CloseTest {
  private static final PythonTag NONE = PythonTag.NONE;
  private static final long MESSAGES = WirePeer.MESSAGES;

  @Test
  void ucxPyIsToldHowManyMessagesWentAndHangsUp() {
    try (Rig rig = Rig.connected(Dialect.UCX_PY)) {
      rig.java.send(PythonTag.forced(1), Bytes.of("one"));
      rig.java.sendObject(NONE, Bytes.of("two and three"));
      rig.java.sendMessage(Bytes.of("four"));
      var closed = rig.java.closeAsync();

      assertThat(rig.python.receiveWords(WirePeer.CONTROL)).containsExactly(1, 4);
      assertThat(rig.java.endpoint().isOpen()).isTrue();
      assertThatThrownBy(() -> rig.java.send(NONE, Bytes.of("late")))
          .hasMessageEndingWith("closed");
      assertThatThrownBy(() -> rig.java.receive(NONE)).hasMessageEndingWith("closed");
      rig.python.endpoint.abort();
      await(closed);
    }
  }

  @Test
  void ucxxIsLeftOnlyWhenItHasReceivedEverything() {
    try (Rig rig = Rig.connected(Dialect.UCXX)) {
      await(rig.java.send(NONE, Bytes.of("last")));
      var closed = rig.java.closeAsync();
      assertThatThrownBy(() -> closed.get(200, TimeUnit.MILLISECONDS))
          .isInstanceOf(TimeoutException.class);

      assertThat(Bytes.text(rig.python.receive(MESSAGES))).isEqualTo("last");
      await(closed);
    }
  }

  /** The JDK runs that continuation on the one thread that fires its timeouts. */
  @ParameterizedTest
  @EnumSource
  void aTimeoutsContinuationMayClose(Dialect dialect) {
    try (Rig rig = new Rig(Route.TCP, dialect, Duration.ofSeconds(1)).accept()) {
      var receive = rig.java.receiveObject(NONE);
      var closed =
          receive.handle(
              (_, failure) -> {
                rig.java.close();
                return failure;
              });

      receive.orTimeout(10, TimeUnit.MILLISECONDS);

      assertThat(await(closed)).isInstanceOf(TimeoutException.class);
    }
  }

  @ParameterizedTest
  @EnumSource
  void aPeerThatTakesNothingIsCutOff(Dialect dialect) {
    try (Rig rig = new Rig(Route.TCP, dialect, Duration.ofSeconds(2)).accept()) {
      rig.java.send(NONE, Bytes.of("never received"));

      assertThat(failureOf(rig.java.closeAsync())).isInstanceOf(CloseTimeoutException.class);
      assertThat(failureOf(rig.python.endpoint.closed())).isInstanceOf(PeerFailedException.class);
    }
  }

  @ParameterizedTest
  @CsvSource({"UCX_PY, 1, true", "UCX_PY, 2, false", "UCX_PY, 0, false", "UCXX, 0, false"})
  void whatCameBeforeThePeerLeftIsReceived(Dialect dialect, long opcode, boolean orderly) {
    try (Rig rig = Rig.connected(dialect)) {
      var starved = rig.java.receiveObject(PythonTag.of(1));
      var queued = rig.java.receive(PythonTag.of(1));
      rig.python.sendObject(Bytes.of("object"));
      for (int i = 0; i < 50; i++) {
        rig.python.endpoint.sendMessage(0, MemorySegment.NULL, Bytes.of("#" + i));
      }
      // UCX drops the active messages that a disconnect overtakes.
      until("all have come", () -> rig.worker.worker().stats().heldMessages() == 52);
      if (opcode != 0) {
        rig.python.sayGoodbye(opcode, 52);
      }
      rig.python.endpoint.close();

      Class<?> expected = orderly ? EndpointClosedException.class : PeerFailedException.class;
      boolean succeeded = await(rig.java.closed().handle((_, failure) -> failure == null));
      assertThat(succeeded).isEqualTo(orderly);
      for (int i = 0; i < 50; i++) {
        assertThat(Bytes.textAndClose(await(rig.java.receiveMessage()))).isEqualTo("#" + i);
      }
      assertThat(Bytes.textAndClose(await(rig.java.receiveObject(NONE)))).isEqualTo("object");
      assertThat(
              Stream.of(
                  failureOf(starved),
                  failureOf(queued),
                  failureOf(rig.java.receiveMessage()),
                  failureOf(rig.java.send(NONE, Bytes.of("late")))))
          .allSatisfy(failure -> assertThat(failure).isInstanceOf(expected));
    }
  }

  @Test
  void aGoodbyeIsAnsweredByHangingUpOnceEverythingIsTaken() {
    try (Rig rig = Rig.connected(Dialect.UCX_PY)) {
      rig.python.sendObject(Bytes.of("object"));
      rig.python.endpoint.sendMessage(0, MemorySegment.NULL, Bytes.of("message"));
      rig.python.sayGoodbye(1, 3);
      await(rig.java.receiveObject(NONE)).close();
      until("the goodbye has come", () -> rig.worker.worker().stats().pendingOperations() == 0);
      assertThat(rig.java.endpoint().isOpen()).isTrue();

      assertThat(Bytes.textAndClose(await(rig.java.receiveMessage()))).isEqualTo("message");

      await(rig.java.closed());
      assertThat(failureOf(rig.python.endpoint.closed())).isInstanceOf(PeerFailedException.class);
      assertThat(
              Stream.of(
                  rig.java.receive(NONE),
                  rig.java.receiveObject(NONE),
                  rig.java.send(NONE, Bytes.of("late"))))
          .allSatisfy(
              each -> assertThat(failureOf(each)).isInstanceOf(EndpointClosedException.class));
    }
  }

  @Test
  void theEndDoesNotOvertakeAMessageThatWaitsForTheHandler() {
    try (Rig rig = Rig.connected(Dialect.UCXX)) {
      var over = rig.java.closed().exceptionally(_ -> null);
      var slow =
          rig.java.receiveMessage(
              frame -> {
                await(over);
                return Arena.ofAuto().allocate(frame.size());
              });
      var last = rig.java.receiveMessage();
      rig.python.endpoint.sendMessage(0, MemorySegment.NULL, Bytes.of("slow"));
      rig.python.endpoint.sendMessage(0, MemorySegment.NULL, Bytes.of("last"));
      until("both have come", () -> rig.java.endpoint().traffic().messagesReceived() == 3);
      rig.python.endpoint.abort();

      assertThat(Bytes.text(await(slow))).isEqualTo("slow");
      assertThat(Bytes.textAndClose(await(last))).isEqualTo("last");
    }
  }

  @Test
  void aListWhoseSenderDiesFails() {
    try (Rig rig = Rig.connected(Dialect.UCXX)) {
      var list = rig.java.receiveMulti(NONE);
      rig.python.send(WirePeer.multiHeader(false, 1, 1));
      rig.python.send(Bytes.of("a"));
      until("both have come", () -> rig.worker.worker().stats().traffic().messagesReceived() == 3);
      rig.python.endpoint.abort();

      assertThat(failureOf(list)).isInstanceOf(PeerFailedException.class);
    }
  }

  @Test
  void anAbortFailsWhatWaitsAndDropsWhatNobodyTook() {
    try (Rig rig = Rig.connected(Dialect.UCX_PY)) {
      var waiting =
          List.of(rig.java.receiveObject(PythonTag.of(1)), rig.java.receive(PythonTag.of(1)));
      rig.python.sendObject(Bytes.of("untaken"));
      rig.python.endpoint.sendMessage(0, MemorySegment.NULL, Bytes.of("untaken"));
      until("all have come", () -> rig.worker.worker().stats().heldMessages() == 3);

      rig.java.abort();

      assertThat(waiting)
          .allSatisfy(
              each -> assertThat(failureOf(each)).isInstanceOf(EndpointClosedException.class));
      until("none is held", () -> rig.worker.worker().stats().heldMessages() == 0);
    }
  }

  @Test
  void closingTheWorkerSaysGoodbyeToo() {
    try (Context context = Context.create();
        Worker theirs = context.workerBuilder().wire(Wire.PLAIN).build()) {
      PythonWorker worker = PythonWorker.create(context, Dialect.UCX_PY);
      var accepted = new CompletableFuture<PythonEndpoint>();
      Listener listener = worker.listen(Pair.ANY_PORT, accepted::complete);
      WirePeer python = new WirePeer(await(theirs.connect(listener.localAddress())));
      python.hear(Dialect.UCX_PY);
      python.announce(Dialect.UCX_PY);
      var waiting = await(accepted).receiveMessage();
      var _ =
          theirs.receive(WirePeer.CONTROL, Bytes.pattern(16, 0)).thenRun(python.endpoint::abort);

      worker.close();

      await(await(accepted).closed());
      assertThat(failureOf(waiting)).isInstanceOf(EndpointClosedException.class);
    }
  }
}
