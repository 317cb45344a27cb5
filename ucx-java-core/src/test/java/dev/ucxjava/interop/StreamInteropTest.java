package dev.ucxjava.interop;

import static dev.ucxjava.testing.Waits.await;
import static dev.ucxjava.testing.Waits.failureOf;
import static org.assertj.core.api.Assertions.assertThat;

import dev.ucxjava.ByteStream;
import dev.ucxjava.Context;
import dev.ucxjava.PeerFailedException;
import dev.ucxjava.Wire;
import dev.ucxjava.Worker;
import dev.ucxjava.interop.ForeignPeer.Role;
import dev.ucxjava.testing.Bytes;
import dev.ucxjava.testing.Route;
import java.lang.foreign.MemorySegment;
import java.nio.ByteBuffer;
import java.util.List;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/**
 * The plain wire's stream against JUCX. The peer greets, and then sends back the bytes that follow
 * each length, until a length is 0.
 */
class StreamInteropTest {
  @ParameterizedTest
  @CsvSource({"CLIENT,SHARED_MEMORY", "SERVER,SHARED_MEMORY", "CLIENT,TCP", "SERVER,TCP"})
  void aJucxProcessSharesOurStream(Role role, Route route) {
    try (Context context = route.context();
        Worker worker = context.workerBuilder().wire(Wire.PLAIN).build();
        ForeignPeer peer =
            ForeignPeer.start(
                worker,
                role,
                port ->
                    Jucx.program(JucxStreamEcho.class, port).env("UCX_MM_ERROR_HANDLING", "y"))) {
      ByteStream stream = peer.endpoint().stream();
      MemorySegment greeting = Bytes.of("?????");
      await(stream.receiveAll(greeting));
      assertThat(Bytes.text(greeting)).isEqualTo("hello");
      assertThat(peer.endpoint().transports().getFirst().name().equals("tcp"))
          .isEqualTo(route == Route.TCP);

      for (int size : new int[] {1, 10_000, 888_884, 5_000_001}) {
        MemorySegment echo = Bytes.pattern(size, 0);
        await(stream.send(List.of(length(size), Bytes.pattern(size, 1))));
        await(stream.receiveAll(echo));
        Bytes.check(echo, size, 1);
      }
      await(stream.send(length(0)));
      peer.process().awaitSuccess();
      assertThat(failureOf(stream.receive(greeting))).isInstanceOf(PeerFailedException.class);
    }
  }

  private static MemorySegment length(int size) {
    return MemorySegment.ofBuffer(ByteBuffer.allocate(Integer.BYTES).putInt(0, size));
  }
}
