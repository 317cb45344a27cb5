package dev.ucxjava.rdma;

import static dev.ucxjava.testing.Waits.await;
import static org.assertj.core.api.Assertions.assertThat;

import dev.ucxjava.FrameList;
import dev.ucxjava.Wire;
import dev.ucxjava.testing.Bytes;
import dev.ucxjava.testing.Waits;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

class StreamsAndFramesTest {
  private static final int TAG = 1;
  private static final int[] PIECES = {1, 100, 0, 9000, 300_000, 7, (4 << 20) + 1};
  private static final int TOTAL = IntStream.of(PIECES).sum();

  @ParameterizedTest
  @EnumSource
  void aStreamIsReadInOtherPiecesThanItWasWritten(Wire wire) {
    try (var pair = new RdmaPair(wire);
        Arena arena = pair.context.newArena()) {
      List<CompletableFuture<?>> sends = new ArrayList<>();
      for (MemorySegment piece : cut(Bytes.fill(arena.allocate(TOTAL), 1))) {
        sends.add(pair.client.stream().send(piece));
      }
      MemorySegment into = arena.allocate(TOTAL);
      for (long at = 0; at < TOTAL; at += 700_001) {
        await(pair.server.stream().receiveAll(into.asSlice(at, Math.min(700_001, TOTAL - at))));
      }
      Bytes.check(into, TOTAL, 1);
      sends.forEach(Waits::await);
      if (wire == Wire.MANAGED) {
        await(pair.client.stream().shutdownOutput());
        assertThat(await(pair.server.stream().receive(into))).isEqualTo(-1);
      }
      pair.assertCarried(TOTAL);
    }
  }

  @ParameterizedTest
  @EnumSource
  void framesKeepTheirSizesAndPartsAreGathered(Wire wire) {
    try (var pair = new RdmaPair(wire);
        Arena arena = pair.context.newArena()) {
      var frames = IntStream.of(PIECES).mapToObj(n -> Bytes.fill(arena.allocate(n), n)).toList();
      var sent = pair.client.frames().send(TAG, frames);
      try (FrameList list = await(pair.server.frames().receive(TAG))) {
        assertThat(list.segments()).hasSize(PIECES.length);
        for (int i = 0; i < PIECES.length; i++) {
          Bytes.check(list.segments().get(i), PIECES[i], PIECES[i]);
        }
      }
      await(sent);

      MemorySegment into = arena.allocate(TOTAL);
      var received = pair.server.receive(TAG, into);
      await(pair.client.scatterGather().send(TAG, cut(Bytes.fill(arena.allocate(TOTAL), 2))));
      Bytes.check(into.asSlice(0, await(received).size()), TOTAL, 2);
      pair.assertCarried(2L * TOTAL);
    }
  }

  private static List<MemorySegment> cut(MemorySegment whole) {
    List<MemorySegment> pieces = new ArrayList<>();
    long at = 0;
    for (int size : PIECES) {
      pieces.add(whole.asSlice(at, size));
      at += size;
    }
    return pieces;
  }
}
