package dev.ucxjava.cuda.example;

import static java.lang.foreign.ValueLayout.ADDRESS;
import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_LONG;

import dev.ucxjava.cuda.CudaDevice;
import dev.ucxjava.cuda.CudaStream;
import java.lang.foreign.Arena;
import java.lang.foreign.FunctionDescriptor;
import java.lang.foreign.Linker;
import java.lang.foreign.MemoryLayout;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.SymbolLookup;
import java.util.stream.Stream;

/**
 * Launches PTX through the driver. ucx-java only moves memory, so this stands for whatever a
 * program computes with: all it needs are addresses and a stream's handle.
 */
public final class Kernel {
  private static final SymbolLookup DRIVER =
      SymbolLookup.libraryLookup("libcuda.so.1", Arena.global());

  private final CudaDevice gpu;
  private final long function;

  /** Compiles {@code ptx}, whose entry is called {@code run} and takes 64-bit parameters. */
  public Kernel(CudaDevice gpu, String ptx) {
    this.gpu = gpu;
    try (var arena = Arena.ofConfined()) {
      MemorySegment result = arena.allocate(JAVA_LONG);
      call(gpu, "cuModuleLoadData", result, arena.allocateFrom(ptx));
      long module = result.get(JAVA_LONG, 0);
      call(gpu, "cuModuleGetFunction", result, module, arena.allocateFrom("run"));
      function = result.get(JAVA_LONG, 0);
    }
  }

  /** Queues the kernel on {@code stream}. */
  public void launch(CudaStream stream, int blocks, int threads, long... parameters) {
    try (var arena = Arena.ofConfined()) {
      MemorySegment pointers = arena.allocate(ADDRESS, parameters.length);
      for (int i = 0; i < parameters.length; i++) {
        pointers.setAtIndex(ADDRESS, i, arena.allocateFrom(JAVA_LONG, parameters[i]));
      }
      long queue = stream.handle();
      call(gpu, "cuLaunchKernel", function, blocks, 1, 1, threads, 1, 1, 0, queue, pointers, 0L);
    }
  }

  /** Calls a function of the driver, whose signature is taken from the arguments' types. */
  public static void call(CudaDevice gpu, String name, Object... arguments) {
    var layouts = Stream.of(arguments).map(Kernel::layout).toArray(MemoryLayout[]::new);
    var handle =
        Linker.nativeLinker()
            .downcallHandle(DRIVER.findOrThrow(name), FunctionDescriptor.of(JAVA_INT, layouts));
    gpu.run(
        () -> {
          int status;
          try {
            status = (int) handle.invokeWithArguments(arguments);
          } catch (Throwable e) {
            throw new IllegalStateException("Cannot call " + name, e);
          }
          if (status != 0) {
            throw new IllegalStateException(name + " failed with CUresult " + status);
          }
        });
  }

  private static MemoryLayout layout(Object argument) {
    return switch (argument) {
      case Integer _ -> JAVA_INT;
      case Long _ -> JAVA_LONG;
      default -> ADDRESS;
    };
  }
}
