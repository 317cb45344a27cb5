package dev.ucxjava.cuda.gpu;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;

import dev.ucxjava.cuda.Cuda;
import dev.ucxjava.cuda.CudaDevice;
import dev.ucxjava.cuda.CudaStream;
import dev.ucxjava.testing.Waits;
import java.lang.foreign.MemorySegment;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

@NeedsGpu
class StreamTest {
  private static final int SIZE = 1 << 20;

  private final CudaDevice gpu = Cuda.device(0);
  private final CudaStream stream = gpu.newStream();

  @AfterEach
  void allMemoryIsBack() {
    stream.close();
    Waits.until("no memory in use", () -> gpu.poolUsage().usedBytes() == 0);
  }

  @Test
  void queuedWorkKeepsTheMemoryOfAClosedArena() throws Exception {
    try (var pinned = gpu.newPinnedArena()) {
      MemorySegment result = pinned.allocate(SIZE).fill((byte) 0);
      var device = gpu.newArena();
      MemorySegment middle = device.allocate(SIZE);
      CompletableFuture<Void> done;
      try (var _ = new Gate(gpu, stream)) {
        stream.fill(middle, (byte) 7);
        stream.copy(middle, result);
        done = stream.whenDone();
        long used = gpu.poolUsage().usedBytes();
        device.close();
        stream.close();
        assertThat(gpu.poolUsage().usedBytes()).isEqualTo(used);
        assertThat(result.get(JAVA_BYTE, 0)).isZero();
        assertThat(done).isNotDone();
      }
      done.get();
      assertThat(result.toArray(JAVA_BYTE)).containsOnly(7);
      assertThatIllegalStateException().isThrownBy(stream::synchronize);
    }
  }

  @Test
  void anEventOrdersTwoStreamsAndTimesThem() {
    try (var other = gpu.newStream();
        var start = gpu.newEvent();
        var first = gpu.newEvent();
        var second = gpu.newEvent()) {
      stream.record(start);
      try (var _ = new Gate(gpu, stream)) {
        stream.record(first);
        other.waitFor(first);
        other.record(second);
        assertThat(first.isDone()).isFalse();
        assertThat(second.isDone()).isFalse();
      }
      second.synchronize();
      assertThat(first.isDone()).isTrue();
      assertThat(second.elapsedSince(start)).isPositive();
    }
  }

  @Test
  void aBorrowedStreamIsTheSameQueueAndOutlivesItsView() throws Exception {
    CompletableFuture<Void> done;
    try (var _ = new Gate(gpu, stream);
        var view = gpu.borrowStream(stream.handle())) {
      done = view.whenDone();
      assertThat(done).isNotDone();
    }
    done.get();
    stream.synchronize();
  }

  @Test
  void aContinuationMayWaitForItsOwnStream() throws Exception {
    CompletableFuture<String> nested;
    try (var _ = new Gate(gpu, stream)) {
      nested = stream.whenDone().thenApply(_ -> stream.whenDone().thenApply(_ -> "done").join());
    }
    assertThat(nested.get()).isEqualTo("done");
  }
}
