package dev.ucxjava.cuda;

import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_LONG;

import dev.ucxjava.cuda.internal.bindings.cudart.Cudart;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.function.ToIntFunction;

/** CUDA's calling convention: a status is returned, and a result is written through a pointer. */
final class CudaCalls {
  static final int OUT_OF_MEMORY = Cudart.cudaErrorMemoryAllocation();

  private CudaCalls() {}

  /** Throws unless the runtime's status is success; {@code action} follows "Cannot". */
  static void check(int status, String action) {
    if (status != Cudart.cudaSuccess()) {
      // Or the next library to ask on this thread would take our error for its own.
      Cudart.cudaGetLastError();
      throw new CudaException("Cannot " + action + ": " + describe(status), status);
    }
  }

  static int intResult(ToIntFunction<MemorySegment> call, String action) {
    try (var arena = Arena.ofConfined()) {
      MemorySegment result = arena.allocate(JAVA_INT);
      check(call.applyAsInt(result), action);
      return result.get(JAVA_INT, 0);
    }
  }

  static long addressResult(ToIntFunction<MemorySegment> call, String action) {
    try (var arena = Arena.ofConfined()) {
      MemorySegment result = arena.allocate(JAVA_LONG);
      check(call.applyAsInt(result), action);
      return result.get(JAVA_LONG, 0);
    }
  }

  private static String describe(int status) {
    return "%s (%s)"
        .formatted(
            Cudart.cudaGetErrorString(status).getString(0),
            Cudart.cudaGetErrorName(status).getString(0));
  }
}
