package dev.ucxjava.ucxx;

import static dev.ucxjava.testing.Waits.await;
import static dev.ucxjava.testing.Waits.failureOf;
import static org.assertj.core.api.Assertions.assertThat;

import dev.ucxjava.BackPressureException;
import dev.ucxjava.Buffer;
import dev.ucxjava.Listener;
import dev.ucxjava.Wire;
import dev.ucxjava.Worker;
import dev.ucxjava.testing.Bytes;
import dev.ucxjava.testing.Pair;
import dev.ucxjava.testing.Route;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Each call, as the bytes that Python sends and expects. */
class CallsTest {
  private static final PythonTag NONE = PythonTag.NONE;
  private static final long MESSAGES = WirePeer.MESSAGES;

  @ParameterizedTest
  @CsvSource({
    "UCXX, SHARED_MEMORY, true, 0000000000000000000000000000",
    "UCXX, TCP, false, 0000000000000000000000000000",
    "UCX_PY, SHARED_MEMORY, false, 00000000",
    "UCX_PY, TCP, true, 00000000"
  })
  void everyCallGoesBothWays(Dialect dialect, Route route, boolean listening, String header) {
    try (Rig rig = new Rig(route, dialect, Rig.PATIENT)) {
      PythonEndpoint java = (listening ? rig.accept() : rig.connect()).java;
      WirePeer python = rig.python;
      for (int size : new int[] {0, 1, 8192, 888_884, 3 << 20}) {
        MemorySegment data = Bytes.pattern(size, size);

        java.send(NONE, data);
        java.send(PythonTag.of(42), data);
        java.send(PythonTag.forced(-7), data);
        var sent = java.sendObject(NONE, data);
        java.sendMessage(data);
        Bytes.check(python.receive(-7), size, size);
        Bytes.check(python.receive(WirePeer.OF_MESSAGES_AND_42), size, size);
        Bytes.check(python.receive(MESSAGES), size, size);
        assertThat(python.receiveWords(MESSAGES)).containsExactly(size);
        Bytes.check(python.receive(MESSAGES), size, size);
        await(sent);
        WirePeer.Message message = Rig.next(rig.theirMessages);
        assertThat(message.header()).isEqualTo(header);
        Bytes.check(MemorySegment.ofArray(message.body()), size, size);

        python.endpoint.send(-8, data);
        python.endpoint.send(python.theirTag(-2), data);
        python.send(data);
        python.sendObject(data);
        python.sendObject(data);
        python.endpoint.sendMessage(
            0, MemorySegment.ofArray(HexFormat.of().parseHex(header)), data);
        Bytes.checkAndClose(await(java.receive(PythonTag.forced(-8))), size, size);
        Bytes.check(await(java.receive(PythonTag.of(-1), Arena.ofAuto())), size, size);
        MemorySegment into = Bytes.pattern(size, -1);
        assertThat(await(java.receive(NONE, into)).size()).isEqualTo(size);
        Bytes.check(into, size, size);
        Bytes.checkAndClose(await(java.receiveObject(NONE)), size, size);
        Bytes.check(await(java.receiveObject(NONE, Arena.ofAuto())), size, size);
        Bytes.checkAndClose(await(java.receiveMessage()), size, size);
      }
    }
  }

  @Test
  void aListHasAllItsHeadersFirst() {
    try (Rig rig = Rig.connected(Dialect.UCXX)) {
      for (int count : new int[] {1, 100, 101, 250}) {
        List<MemorySegment> frames =
            IntStream.range(0, count).mapToObj(i -> Bytes.pattern(i * 97, i)).toList();
        List<MemorySegment> wire = new ArrayList<>();
        for (int first = 0; first < count; first += 100) {
          long[] sizes =
              LongStream.range(first, Math.min(count, first + 100)).map(i -> i * 97).toArray();
          wire.add(WirePeer.multiHeader(first + 100 < count, sizes));
        }
        wire.addAll(frames);

        rig.java.sendMulti(NONE, frames);
        for (MemorySegment expected : wire) {
          assertThat(rig.python.receive(MESSAGES).mismatch(expected)).isEqualTo(-1);
          rig.python.send(expected);
        }
        List<Buffer> received = await(rig.java.receiveMulti(NONE));
        assertThat(received).hasSize(count);
        for (int i = 0; i < count; i++) {
          Bytes.checkAndClose(received.get(i), i * 97L, i);
        }
      }
    }
  }

  @Test
  void receivesOfOneTagTakeTurnsAndCanBeWithdrawn() {
    try (Rig rig = Rig.connected(Dialect.UCXX)) {
      var timedOut = rig.java.receiveObject(NONE);
      var list = rig.java.receiveMulti(NONE);
      var cancelled = rig.java.receive(NONE);
      var bare = rig.java.receive(NONE);
      var object = rig.java.receiveObject(NONE);
      assertThat(cancelled.cancel(false)).isTrue();
      assertThat(failureOf(timedOut.orTimeout(1, TimeUnit.MILLISECONDS)))
          .isInstanceOf(TimeoutException.class);

      rig.python.send(WirePeer.multiHeader(false, 1, 2), Bytes.of("a"), Bytes.of("bc"));
      rig.python.send(Bytes.of("bare"));
      await(rig.python.endpoint.sendSync(rig.python.theirBase(), WirePeer.words(6)));
      assertThat(object.cancel(false)).as("a cancel in the middle of an object").isFalse();
      rig.python.send(Bytes.of("object"));

      assertThat(await(list).stream().map(Bytes::textAndClose)).containsExactly("a", "bc");
      assertThat(Bytes.textAndClose(await(bare))).isEqualTo("bare");
      assertThat(Bytes.textAndClose(await(object))).isEqualTo("object");

      assertThat(rig.java.receiveMessage().cancel(false)).isTrue();
      rig.python.endpoint.sendMessage(0, MemorySegment.NULL, Bytes.of("kept"));
      assertThat(Bytes.textAndClose(await(rig.java.receiveMessage()))).isEqualTo("kept");
    }
  }

  @Test
  void aLongLineOfReceivesIsServedInOrder() {
    try (Rig rig = Rig.connected(Dialect.UCX_PY)) {
      var objects = Stream.generate(() -> rig.java.receiveObject(NONE)).limit(5000).toList();
      IntStream.range(0, objects.size()).forEach(i -> rig.python.sendObject(Bytes.of("#" + i)));

      for (int i = 0; i < objects.size(); i++) {
        assertThat(Bytes.textAndClose(await(objects.get(i)))).isEqualTo("#" + i);
      }
    }
  }

  @Test
  void objectsFromSeveralThreadsDoNotMix() {
    try (Rig rig = Rig.connected(Dialect.UCX_PY)) {
      for (int size = 9; size < 13; size++) {
        MemorySegment data = Bytes.pattern(size, size);
        Thread.ofPlatform()
            .start(() -> IntStream.range(0, 500).forEach(_ -> rig.java.sendObject(NONE, data)));
      }
      for (int i = 0; i < 2000; i++) {
        long size = rig.python.receiveWords(MESSAGES)[0];
        Bytes.check(rig.python.receive(MESSAGES), size, size);
      }
    }
  }

  @Test
  void activeMessagesGoToTheirSendersEndpoint() {
    try (Rig rig = Rig.connected(Dialect.UCX_PY);
        Worker other = rig.context.workerBuilder().wire(Wire.PLAIN).build()) {
      Listener listener = rig.worker.listen(Pair.ANY_PORT, rig.accepted::add);
      WirePeer second = new WirePeer(await(other.connect(listener.localAddress())));
      second.hear(Dialect.UCX_PY);
      second.announce(Dialect.UCX_PY);
      var first = rig.java.receiveMessage();
      second.endpoint.sendMessage(0, MemorySegment.NULL, Bytes.of("second"));
      PythonEndpoint fromSecond = Rig.next(rig.accepted);

      assertThat(Bytes.textAndClose(await(fromSecond.receiveMessage()))).isEqualTo("second");
      assertThat(first).isNotDone();
      fromSecond.abort();
    }
  }

  @Test
  void aSmallSendToUcxxDoesNotWaitForItsReceiveAndLetsGoOfItsMemory() {
    try (Rig rig = Rig.connected(Dialect.UCXX);
        Buffer buffer = rig.context.allocate(8191)) {
      await(rig.java.send(NONE, Bytes.fill(buffer.segment(), 1)));
      Bytes.fill(buffer.segment(), 2);

      Bytes.check(rig.python.receive(MESSAGES), 8191, 1);
    }
  }

  @Test
  void aFullQueueRefusesAnObjectWhole() {
    try (Rig rig = Rig.connected(Dialect.UCXX);
        Buffer large = rig.context.allocate(8 << 20)) {
      var sends =
          Stream.generate(() -> rig.java.sendObject(NONE, large.segment())).limit(16).toList();
      assertThat(failureOf(rig.java.sendObject(NONE, Bytes.of("refused"))))
          .isInstanceOf(BackPressureException.class);

      for (var send : sends) {
        assertThat(rig.python.receiveWords(MESSAGES)).containsExactly(8 << 20);
        await(rig.python.endpoint.receive(MESSAGES)).close();
        await(send);
      }
      rig.java.sendObject(NONE, Bytes.of("next"));
      assertThat(rig.python.receiveWords(MESSAGES)).containsExactly(4);
    }
  }
}
