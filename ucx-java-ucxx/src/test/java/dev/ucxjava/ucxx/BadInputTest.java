package dev.ucxjava.ucxx;

import static dev.ucxjava.testing.Waits.await;
import static dev.ucxjava.testing.Waits.failureOf;
import static java.lang.foreign.ValueLayout.JAVA_LONG_UNALIGNED;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.ucxjava.EndpointClosedException;
import dev.ucxjava.FrameAllocator;
import dev.ucxjava.testing.Bytes;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;

class BadInputTest {
  private static final PythonTag NONE = PythonTag.NONE;

  @Test
  void aPeerThatMakesAnotherCallIsNamedAndTheTagStaysUsable() {
    try (Rig rig = Rig.connected(Dialect.UCXX)) {
      PythonEndpoint java = rig.java;

      rig.python.send(Bytes.of("no header"));
      assertThat(failureOf(java.receiveObject(NONE)))
          .hasMessageContaining("send_obj begins with 8 bytes, but a message of 9 came");

      rig.python.send(WirePeer.words(1));
      assertThat(failureOf(java.receiveMulti(NONE))).hasMessageContaining("send_multi begins with");

      rig.python.send(WirePeer.words(-1), Bytes.of("short"));
      assertThat(failureOf(java.receiveObject(NONE)))
          .hasMessageContaining("announced 18446744073709551615 bytes and sent 5");

      rig.python.send(WirePeer.multiHeader(false, 1, 1L << 60), Bytes.of("a"), Bytes.of("b"));
      assertThat(failureOf(java.receiveMulti(NONE))).hasMessageContaining("and sent 1");

      MemorySegment crowded = WirePeer.multiHeader(false);
      crowded.set(JAVA_LONG_UNALIGNED, 1, 101);
      rig.python.send(crowded);
      assertThat(failureOf(java.receiveMulti(NONE))).hasMessageContaining("this one says 101");

      rig.python.sendObject(Bytes.of("fine"));
      assertThat(Bytes.textAndClose(await(java.receiveObject(NONE)))).isEqualTo("fine");
    }
  }

  @Test
  void anAllocatorThatThrowsCostsOnlyItsOwnMessages() {
    try (Rig rig = Rig.connected(Dialect.UCXX)) {
      var noMemory = new OutOfMemoryError("on purpose");
      FrameAllocator failing =
          _ -> {
            throw noMemory;
          };
      rig.python.send(WirePeer.multiHeader(false, 1, 1), Bytes.of("a"), Bytes.of("b"));
      rig.python.sendObject(Bytes.of("fine"));
      rig.python.endpoint.sendMessage(0, MemorySegment.NULL, Bytes.of("lost"));
      rig.python.endpoint.sendMessage(0, MemorySegment.NULL, Bytes.of("next"));

      assertThat(failureOf(rig.java.receiveMulti(NONE, failing))).isSameAs(noMemory);
      assertThat(failureOf(rig.java.receiveMessage(failing))).isSameAs(noMemory);
      assertThat(Bytes.textAndClose(await(rig.java.receiveObject(NONE)))).isEqualTo("fine");
      assertThat(Bytes.textAndClose(await(rig.java.receiveMessage()))).isEqualTo("next");
    }
  }

  @Test
  void badArgumentsThrowAtTheCallAndSendNothing() {
    try (Rig rig = Rig.connected(Dialect.UCX_PY);
        Arena confined = Arena.ofConfined()) {
      PythonEndpoint java = rig.java;
      MemorySegment freed;
      try (Arena arena = Arena.ofConfined()) {
        freed = arena.allocate(1);
      }

      assertThatThrownBy(() -> java.sendObject(NONE, freed)).hasMessageContaining("is closed");
      assertThatThrownBy(() -> java.receiveObject(NONE, confined)).hasMessageContaining("confined");
      assertThatThrownBy(() -> java.receive(NONE, Bytes.of("x").asReadOnly()))
          .hasMessageContaining("read-only");
      assertThatThrownBy(() -> java.sendMulti(NONE, List.of(Bytes.of("x"))))
          .hasMessage("UCX-Py has no send_multi; only UCXX does");
      assertThatThrownBy(() -> java.receiveMulti(NONE))
          .isInstanceOf(UnsupportedOperationException.class);

      java.send(NONE, Bytes.of("first"));
      rig.python.send(rig.python.receive(WirePeer.MESSAGES));
      assertThat(Bytes.textAndClose(await(java.receive(NONE)))).isEqualTo("first");
    }
  }

  @Test
  void anEmptyListIsRefused() {
    try (Rig rig = Rig.connected(Dialect.UCXX)) {
      assertThatThrownBy(() -> rig.java.sendMulti(NONE, List.of()))
          .hasMessageContaining("empty list");
    }
  }

  @Test
  void aSendThatThrowsHalfwayEndsTheConnection() {
    try (Rig rig = Rig.connected(Dialect.UCX_PY)) {
      MemorySegment anotherThreads =
          await(
              CompletableFuture.supplyAsync(
                  () -> Arena.ofConfined().allocate(1000), Thread.ofPlatform()::start));

      assertThatThrownBy(() -> rig.java.sendObject(NONE, anotherThreads))
          .isInstanceOf(WrongThreadException.class);
      assertThat(failureOf(rig.java.closed())).isInstanceOf(EndpointClosedException.class);
    }
  }
}
