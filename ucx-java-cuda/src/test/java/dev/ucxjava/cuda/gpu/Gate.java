package dev.ucxjava.cuda.gpu;

import static java.lang.foreign.ValueLayout.JAVA_INT;

import dev.ucxjava.cuda.CudaArena;
import dev.ucxjava.cuda.CudaDevice;
import dev.ucxjava.cuda.CudaStream;
import dev.ucxjava.cuda.example.Kernel;
import java.lang.foreign.MemorySegment;
import java.time.Duration;

/**
 * Keeps a stream busy until the test lets it go, so that no test depends on how long work takes.
 */
final class Gate implements AutoCloseable {
  private static final Duration LIMIT = Duration.ofSeconds(20);

  // Spins until *flag is set or the time is up.
  private static final String SPIN =
      """
      .version 7.0
      .target sm_75
      .address_size 64
      .visible .entry run(.param .u64 flag, .param .u64 nanos) {
        .reg .pred shut;
        .reg .u32 value;
        .reg .u64 address, deadline, now;
        ld.param.u64 address, [flag];
        ld.param.u64 deadline, [nanos];
        mov.u64 now, %globaltimer;
        add.u64 deadline, deadline, now;
      again:
        ld.volatile.u32 value, [address];
        mov.u64 now, %globaltimer;
        setp.eq.u32 shut, value, 0;
        setp.lt.and.u64 shut, now, deadline, shut;
        @shut bra again;
        ret;
      }
      """;

  private final CudaArena pinned;
  private final MemorySegment flag;

  Gate(CudaDevice gpu, CudaStream stream) {
    pinned = gpu.newPinnedArena();
    flag = pinned.allocateFrom(JAVA_INT, 0);
    // CUDA loads its fill kernels on first use, and loading waits for a kernel that is running.
    try (var arena = gpu.newArena()) {
      gpu.fill(arena.allocate(1 << 20), (byte) 0);
    }
    new Kernel(gpu, SPIN).launch(stream, 1, 1, flag.address(), LIMIT.toNanos());
    stream.keep(flag);
  }

  /** Lets the stream go on. */
  @Override
  public void close() {
    flag.set(JAVA_INT, 0, 1);
    pinned.close();
  }
}
