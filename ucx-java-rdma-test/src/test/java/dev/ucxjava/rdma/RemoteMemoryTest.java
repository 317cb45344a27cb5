package dev.ucxjava.rdma;

import static dev.ucxjava.AtomicOperation.ADD;
import static dev.ucxjava.AtomicOperation.AND;
import static dev.ucxjava.AtomicOperation.OR;
import static dev.ucxjava.AtomicOperation.SWAP;
import static dev.ucxjava.AtomicOperation.XOR;
import static dev.ucxjava.testing.Waits.await;
import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_LONG;
import static org.assertj.core.api.Assertions.assertThat;

import dev.ucxjava.Region;
import dev.ucxjava.RemoteRegion;
import dev.ucxjava.Wire;
import dev.ucxjava.testing.Bytes;
import dev.ucxjava.testing.Layout;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

class RemoteMemoryTest {
  private static final int[] SIZES = {1, 8, 200, 5000, 9000, 100_000, 2 << 20};
  private static final int OFFSET = 3;
  private static final int REGION_SIZE = OFFSET + (2 << 20);

  @ParameterizedTest
  @EnumSource
  void putsAndGetsReachAllocatedAndRegisteredMemory(Wire wire) {
    try (var pair = newPair(wire);
        Arena arena = pair.context.newArena();
        Region allocated = pair.serverWorker.allocateRegion(REGION_SIZE);
        Region registered = pair.serverWorker.registerRegion(arena.allocate(REGION_SIZE))) {
      putAndGet(pair, allocated, arena);
      putAndGet(pair, registered, arena);
      pair.assertCarried(4L * IntStream.of(SIZES).sum());
    }
  }

  @ParameterizedTest
  @EnumSource
  void rangesAreReadAndWrittenAndTheNoteFollowsThem(Wire wire) {
    Layout layout = Layout.random(1, 300, 5000);
    int size = layout.size();
    try (var pair = newPair(wire);
        Arena arena = pair.context.newArena();
        Region region = pair.serverWorker.allocateRegion(size);
        RemoteRegion remote = await(pair.client.attach(region.key()))) {
      MemorySegment theirs = Bytes.fill(region.segment(), 1);
      MemorySegment ours = Bytes.fill(arena.allocate(size), 2);

      await(remote.get(layout.ranges(), ours));
      assertThat(ours.mismatch(layout.afterGet(theirs, Bytes.pattern(size, 2)))).isEqualTo(-1);

      var sent = remote.put(layout.ranges(), Bytes.fill(ours, 3), 1, Bytes.of("done"));
      await(pair.server.receive(1)).close();
      assertThat(theirs.mismatch(layout.afterPut(Bytes.pattern(size, 1), ours))).isEqualTo(-1);
      await(sent);
      pair.assertCarried(2 * layout.ranges().byteSize());
    }
  }

  @Test
  void atomicsGiveTheOldValueAndLeaveTheNew() {
    try (var pair = newPair(Wire.MANAGED);
        Region region = pair.serverWorker.allocateRegion(16);
        RemoteRegion remote = await(pair.client.attach(region.key()))) {
      long packets = Rig.packetsSent();
      assertThat(await(remote.updateLong(0, ADD, 12))).isZero();
      assertThat(await(remote.updateLong(0, AND, 10))).isEqualTo(12);
      assertThat(await(remote.updateLong(0, OR, 3))).isEqualTo(8);
      assertThat(await(remote.updateLong(0, XOR, 6))).isEqualTo(11);
      assertThat(await(remote.updateLong(0, SWAP, 1L << 40))).isEqualTo(13);
      assertThat(await(remote.compareAndSwapLong(0, 5, 6))).isEqualTo(1L << 40);
      assertThat(await(remote.compareAndSwapLong(0, 1L << 40, -1))).isEqualTo(1L << 40);
      assertThat(await(remote.updateInt(8, ADD, 7))).isZero();
      assertThat(await(remote.compareAndSwapInt(8, 7, 9))).isEqualTo(7);

      assertThat(region.segment().get(JAVA_LONG, 0)).isEqualTo(-1);
      assertThat(region.segment().get(JAVA_INT, 8)).isEqualTo(9);
      assertThat(Rig.packetsSent() - packets).as("a packet for each").isGreaterThanOrEqualTo(9);
      pair.assertCarried(0);
    }
  }

  private static void putAndGet(RdmaPair pair, Region region, Arena arena) {
    try (RemoteRegion remote = await(pair.client.attach(region.key()))) {
      for (int size : SIZES) {
        MemorySegment theirs = region.segment().asSlice(OFFSET, size);
        await(remote.put(OFFSET, Bytes.fill(arena.allocate(size), size)));
        await(remote.flush());
        Bytes.check(theirs, size, size);

        Bytes.fill(theirs, -size);
        MemorySegment ours = arena.allocate(size);
        await(remote.get(OFFSET, ours));
        Bytes.check(ours, size, -size);
      }
    }
  }

  private static RdmaPair newPair(Wire wire) {
    return new RdmaPair(Rig.context().remoteMemory(true), wire, Meeting.RDMA_LISTENER);
  }
}
