package dev.ucxjava.cuda.internal;

import static java.lang.foreign.ValueLayout.JAVA_LONG;

import dev.ucxjava.cuda.Cuda;
import dev.ucxjava.cuda.internal.bindings.cudart.Cudart;
import dev.ucxjava.cuda.internal.bindings.driver.Driver;
import dev.ucxjava.internal.memory.Accelerator;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.UnaryOperator;

/** What core asks of CUDA. It is found as a service, so it acts whichever library starts first. */
public final class CudaAccelerator implements Accelerator {
  private static final AtomicLong FIRST_CONTEXT = new AtomicLong();

  /** For the service loader. */
  public CudaAccelerator() {}

  /** Notes a device's context, the first of which is given to threads that lack one. */
  public static void contextStarted(long context) {
    FIRST_CONTEXT.compareAndSet(0, context);
  }

  @Override
  public Map<String, String> prepare(Path ucxFolder, UnaryOperator<String> setting) {
    // This also loads the CUDA runtime, in time for UCX's hooks, which are linked with it.
    if (!Cuda.isAvailable() || !hasCudaTransports(ucxFolder)) {
      return Map.of();
    }
    boolean hooked = CudaLibraries.tryLoad(ucxFolder.resolve("ucx/libucm_cuda.so.0").toString());
    return CudaDefaults.choose(hooked, setting);
  }

  // UCX skips a module whose libraries are absent, and then refuses that module's options.
  private static boolean hasCudaTransports(Path ucxFolder) {
    return Files.exists(ucxFolder.resolve("ucx/libuct_cuda.so.0"))
        && CudaLibraries.tryLoad("libnvidia-ml.so.1");
  }

  @Override
  public void attachThread() {
    long context = FIRST_CONTEXT.get();
    if (context == 0) {
      return;
    }
    try (var arena = Arena.ofConfined()) {
      MemorySegment current = arena.allocate(JAVA_LONG);
      if (Driver.cuCtxGetCurrent(current) == 0 && current.get(JAVA_LONG, 0) == 0) {
        // If this fails, so does UCX's next call, and that fails its operation.
        Driver.cuCtxSetCurrent(MemorySegment.ofAddress(context));
      }
    }
  }

  @Override
  public boolean copy(long source, long target, long size) {
    attachThread();
    MemorySegment stream = Cudart.cudaStreamPerThread();
    int queued =
        Cudart.cudaMemcpyAsync(
            MemorySegment.ofAddress(target),
            MemorySegment.ofAddress(source),
            size,
            Cudart.cudaMemcpyDefault(),
            stream);
    return queued == Cudart.cudaSuccess()
        && Cudart.cudaStreamSynchronize(stream) == Cudart.cudaSuccess();
  }
}
