package dev.ucxjava.ucxx;

import static dev.ucxjava.testing.Waits.await;
import static org.assertj.core.api.Assertions.assertThat;

import dev.ucxjava.Delivery;
import dev.ucxjava.FrameAllocator;
import dev.ucxjava.testing.Bytes;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.HexFormat;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/**
 * The device flags, without a GPU: host memory that Java cannot touch stands in for a device's. UCX
 * sees host memory, so its part is not tested here.
 */
class SimulatedDeviceTest {
  private static final PythonTag NONE = PythonTag.NONE;

  /** Confined to a thread that has ended, as a GPU's segments are. */
  private final MemorySegment window =
      CompletableFuture.supplyAsync(
              () -> MemorySegment.NULL.reinterpret(Long.MAX_VALUE, Arena.ofConfined(), null),
              Thread.ofPlatform()::start)
          .join();

  private MemorySegment allocate(Rig rig, long size, long seed) {
    MemorySegment backing = Bytes.fill(Arena.global().allocate(size), seed);
    return rig.context.borrow(window.asSlice(backing.address(), size), () -> {}).segment();
  }

  private MemorySegment peek(MemorySegment onDevice) {
    assertThat(onDevice.scope()).isEqualTo(window.scope());
    return MemorySegment.ofAddress(onDevice.address()).reinterpret(onDevice.byteSize());
  }

  private FrameAllocator alike(Rig rig) {
    return FrameAllocator.of(Arena.ofAuto(), (size, _) -> allocate(rig, size, 0));
  }

  @ParameterizedTest
  @CsvSource({"UCXX, 0100000000000000000000000000", "UCX_PY, 01000000"})
  void objectsAndActiveMessagesUseDeviceMemoryInPlace(Dialect dialect, String header) {
    try (Rig rig = Rig.connected(dialect)) {
      rig.java.sendObject(NONE, allocate(rig, 100, 1));
      assertThat(rig.python.receiveWords(WirePeer.MESSAGES)).containsExactly(100);
      rig.python.sendObject(rig.python.receive(WirePeer.MESSAGES));
      Bytes.check(
          peek(await(rig.java.receiveObject(NONE, (size, _) -> allocate(rig, size, 0)))), 100, 1);

      rig.java.sendMessage(allocate(rig, 20_000, 2));
      WirePeer.Message message = Rig.next(rig.theirMessages);
      assertThat(message.header()).isEqualTo(header);
      rig.python.endpoint.sendMessage(
          0,
          MemorySegment.ofArray(HexFormat.of().parseHex(header)),
          MemorySegment.ofArray(message.body()),
          Delivery.RENDEZVOUS);
      Bytes.check(peek(await(rig.java.receiveMessage(alike(rig)))), 20_000, 2);
    }
  }

  @Test
  void aListSaysWhichFramesAreOnADevice() {
    try (Rig rig = Rig.connected(Dialect.UCXX)) {
      rig.java.sendMulti(NONE, List.of(Bytes.pattern(9, 1), allocate(rig, 8, 2)));
      MemorySegment header = rig.python.receive(WirePeer.MESSAGES);
      assertThat(header.mismatch(WirePeer.multiHeader(false, 9, -8))).isEqualTo(-1);
      rig.python.send(
          header, rig.python.receive(WirePeer.MESSAGES), rig.python.receive(WirePeer.MESSAGES));

      List<MemorySegment> frames = await(rig.java.receiveMulti(NONE, alike(rig)));
      Bytes.check(frames.get(0), 9, 1);
      Bytes.check(peek(frames.get(1)), 8, 2);
    }
  }
}
