package dev.ucxjava.cuda.gpu;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static java.lang.foreign.ValueLayout.JAVA_LONG;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.ucxjava.cuda.Cuda;
import dev.ucxjava.cuda.CudaDevice;
import dev.ucxjava.cuda.CudaException;
import dev.ucxjava.cuda.example.Kernel;
import dev.ucxjava.testing.Waits;
import java.lang.foreign.Arena;
import java.lang.foreign.FunctionDescriptor;
import java.lang.foreign.Linker;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.SymbolLookup;
import java.lang.foreign.ValueLayout;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.LongFunction;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

@NeedsGpu
class DeviceMemoryTest {
  private final CudaDevice gpu = Cuda.device(0);

  @AfterEach
  void allMemoryIsBack() {
    Waits.until("no memory in use", () -> gpu.poolUsage().usedBytes() == 0);
  }

  @Test
  void describesTheDevice() {
    assertThat(Cuda.runtimeVersion()).matches("1[23]\\.\\d+");
    assertThat(gpu.name()).isNotBlank();
    assertThat(gpu.freeMemory()).isBetween(1L, gpu.totalMemory());
    assertThatIllegalArgumentException()
        .isThrownBy(() -> Cuda.device(Cuda.deviceCount()))
        .withMessageContaining("no CUDA device " + Cuda.deviceCount());
  }

  @ParameterizedTest
  @ValueSource(longs = {0, 1, 888_884, 5_000_001})
  void copiesAndFillsEveryKindOfMemory(long size) {
    try (var device = gpu.newArena();
        var pinned = gpu.newPinnedArena();
        var managed = gpu.newManagedArena();
        var confined = Arena.ofConfined()) {
      List<LongFunction<MemorySegment>> kinds =
          List.of(
              device::allocate,
              pinned::allocate,
              managed::allocate,
              confined::allocate,
              length -> MemorySegment.ofArray(new byte[(int) length]));
      long seed = 0;
      for (var from : kinds) {
        MemorySegment source = from.apply(size);
        for (var to : kinds) {
          MemorySegment target = to.apply(size + 2);
          gpu.fill(target, (byte) 0xEE);
          gpu.copy(Pattern.write(source, ++seed), target.asSlice(1));

          byte[] result = new byte[(int) size + 2];
          gpu.copy(target, MemorySegment.ofArray(result));
          Pattern.check(MemorySegment.ofArray(result).asSlice(1, size), size, seed);
          assertThat(new byte[] {result[0], result[result.length - 1]}).containsOnly(0xEE);
        }
      }
    }
  }

  @Test
  void readingDeviceMemoryFromJavaThrows() {
    try (var arena = gpu.newArena()) {
      MemorySegment segment = arena.copyOf(MemorySegment.ofArray(new byte[] {1}));
      assertThatThrownBy(() -> segment.get(JAVA_BYTE, 0)).isInstanceOf(WrongThreadException.class);
    }
  }

  @Test
  void anArenaPerMessageReusesThePool() {
    long before = gpu.poolUsage().allocations();
    for (int i = 0; i < 1000; i++) {
      try (var arena = gpu.newArena()) {
        arena.allocate(888_884);
      }
    }
    assertThat(gpu.poolUsage().allocations() - before).isLessThanOrEqualTo(1);
    gpu.freeIdleMemory();
    assertThat(gpu.poolUsage().reservedBytes()).isZero();
  }

  @Test
  void runningOutOfMemoryNamesTheSizeAndLeavesTheDeviceUsable() {
    try (var arena = gpu.newArena()) {
      assertThatExceptionOfType(CudaException.class)
          .isThrownBy(() -> arena.allocate(1L << 44))
          .withMessageContainingAll("17592186044416 bytes", "cudaErrorMemoryAllocation")
          .matches(CudaException::isOutOfMemory);
      Pattern.check(Pattern.write(arena.allocate(100), 1), 100, 1);
    }
  }

  @Test
  void leavesAThreadWithoutAContextWithoutOne() throws Exception {
    var contextAfterwards = new CompletableFuture<Long>();
    Thread.ofPlatform()
        .uncaughtExceptionHandler((_, e) -> contextAfterwards.completeExceptionally(e))
        .start(
            () -> {
              try (var arena = gpu.newArena()) {
                Pattern.check(Pattern.write(arena.allocate(3 << 20), 1), 3 << 20, 1);
              }
              contextAfterwards.complete(currentContext());
            });
    assertThat(contextAfterwards.get()).isZero();
    gpu.run(() -> assertThat(currentContext()).isNotZero());
  }

  @Test
  void borrowsMemoryThatAnotherLibraryOwns() {
    MemorySegment pointer = Arena.ofAuto().allocate(JAVA_LONG);
    Kernel.call(gpu, "cuMemAlloc_v2", pointer, 4096L);
    long address = pointer.get(JAVA_LONG, 0);
    var releases = new AtomicInteger();
    try (var borrowed = Cuda.borrow(address, 4096, releases::incrementAndGet)) {
      Pattern.check(Pattern.write(borrowed.segment(), 5), 4096, 5);
      assertThatThrownBy(() -> borrowed.segment().get(JAVA_BYTE, 0))
          .isInstanceOf(WrongThreadException.class);
      assertThatIllegalArgumentException()
          .isThrownBy(() -> Cuda.borrow(address, 1L << 40, releases::incrementAndGet));
      assertThat(releases).hasValue(0);
      borrowed.close();
    }
    assertThat(releases).hasValue(1);
    Kernel.call(gpu, "cuMemFree_v2", address);

    assertThatIllegalArgumentException()
        .isThrownBy(() -> Cuda.borrow(pointer.address(), 8, () -> {}))
        .withMessageContaining("Context.borrow");
  }

  private static long currentContext() {
    try (var arena = Arena.ofConfined()) {
      MemorySegment context = arena.allocateFrom(JAVA_LONG, -1);
      Linker.nativeLinker()
          .downcallHandle(
              SymbolLookup.libraryLookup("libcuda.so.1", arena).findOrThrow("cuCtxGetCurrent"),
              FunctionDescriptor.ofVoid(ValueLayout.ADDRESS))
          .invokeExact(context);
      return context.get(JAVA_LONG, 0);
    } catch (Throwable e) {
      throw new AssertionError(e);
    }
  }
}
