package dev.ucxjava.cuda;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.ucxjava.internal.memory.MemoryKind;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.assertj.core.api.ThrowableAssert.ThrowingCallable;
import org.junit.jupiter.api.Test;

/** The arena's scopes and counting, which are the same whatever memory is behind them. */
class CudaArenaTest {
  private final BlockPool pool = new HostBackedPool(64 << 20, 64 << 20).pool;

  private CudaArena deviceArena() {
    return new CudaArena(pool, MemoryKind.CUDA, false, (_, _) -> {});
  }

  @Test
  void everyAccessToADeviceSegmentThrows() {
    try (var arena = deviceArena()) {
      MemorySegment segment = arena.allocate(100);
      MemorySegment heap = MemorySegment.ofArray(new byte[100]);
      List<ThrowingCallable> accesses =
          List.of(
              () -> segment.get(JAVA_BYTE, 0),
              () -> segment.set(JAVA_BYTE, 0, (byte) 1),
              () -> segment.asSlice(10, 4).fill((byte) 1),
              () -> segment.toArray(JAVA_BYTE),
              () -> segment.getString(0),
              () -> segment.mismatch(heap),
              () -> heap.copyFrom(segment),
              () -> segment.asByteBuffer().get(),
              () -> arena.allocateFrom("text"));
      for (ThrowingCallable access : accesses) {
        assertThatThrownBy(access).isInstanceOf(WrongThreadException.class);
      }
    }
  }

  @Test
  void aDeviceSegmentHasItsSizeSlicesAndLife() {
    var arena = deviceArena();
    MemorySegment segment = arena.allocate(100);
    assertThat(segment.byteSize()).isEqualTo(100);
    assertThat(segment.asSlice(40).address()).isEqualTo(segment.address() + 40);
    assertThatThrownBy(() -> segment.asSlice(0, 101)).isInstanceOf(IndexOutOfBoundsException.class);
    assertThat(segment.scope().isAlive()).isTrue();

    CompletableFuture.runAsync(arena::close, Thread::startVirtualThread).join();
    arena.close();
    assertThat(segment.scope().isAlive()).isFalse();
    assertThatIllegalStateException().isThrownBy(() -> arena.allocate(1));
    assertThatIllegalStateException().isThrownBy(() -> Lease.duringCall(segment));
    assertThat(pool.usage().usedBytes()).isZero();
  }

  @Test
  void memoryInUseOutlivesItsArena() {
    var arena = new CudaArena(pool, MemoryKind.HOST, true, (_, _) -> {});
    MemorySegment segment = arena.allocateFrom("kept");
    try (var lease = Lease.beyondCall(segment)) {
      arena.close();
      assertThatIllegalStateException().isThrownBy(() -> segment.getString(0));
      try (var send = lease.withLiveSegment(Lease::beyondCall)) {
        assertThat(send.pointer().reinterpret(5).getString(0)).isEqualTo("kept");
      }
      assertThat(pool.usage().usedBytes()).isPositive();
    }
    assertThat(pool.usage().usedBytes()).isZero();
  }

  @Test
  void honoursAlignment() {
    try (var arena = deviceArena()) {
      for (long alignment = 1; alignment <= 1 << 20; alignment *= 4) {
        assertThat(arena.allocate(300, alignment).address() % alignment).isZero();
      }
    }
  }

  @Test
  void refusesBadArguments() {
    try (var arena = deviceArena()) {
      assertThatIllegalArgumentException().isThrownBy(() -> arena.allocate(-1));
      assertThatIllegalArgumentException().isThrownBy(() -> arena.allocate(Long.MAX_VALUE));
      assertThatIllegalArgumentException().isThrownBy(() -> arena.allocate(8, 3));
      MemorySegment segment = arena.allocate(100);
      assertThatIllegalArgumentException()
          .isThrownBy(() -> Lease.checkCopy(segment, arena.allocate(99)))
          .withMessage("Cannot copy 100 bytes into 99");
      assertThatIllegalArgumentException()
          .isThrownBy(() -> Lease.checkCopy(segment.asSlice(0, 60), segment.asSlice(40)))
          .withMessageContaining("overlap");
      assertThatIllegalArgumentException()
          .isThrownBy(() -> Lease.checkCopy(arena.allocate(1), segment.asReadOnly()))
          .withMessageContaining("read-only");
      assertThatIllegalArgumentException()
          .isThrownBy(() -> Lease.beyondCall(Arena.ofAuto().allocate(8)))
          .withMessageContaining("CudaArena");
    }
  }

  @Test
  void closingWhileAnotherThreadAllocatesLeaksNothing() {
    for (int round = 0; round < 200; round++) {
      var arena = deviceArena();
      var allocating =
          CompletableFuture.runAsync(
              () -> {
                for (int i = 0; i < 1000; i++) {
                  arena.allocate(8);
                }
              });
      arena.close();
      Throwable failure = allocating.handle((_, e) -> e).join();
      if (failure != null) {
        assertThat(failure).hasCauseInstanceOf(IllegalStateException.class);
      }
      assertThat(pool.usage().usedBytes()).isZero();
    }
  }
}
