package dev.ucxjava.cuda;

import static dev.ucxjava.cuda.CudaCalls.check;
import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_LONG;

import dev.ucxjava.cuda.internal.bindings.driver.Driver;
import dev.ucxjava.internal.memory.MemoryKind;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;

/** What CUDA knows of an address. The kind is {@code UNKNOWN} if CUDA did not allocate it. */
record Pointer(MemoryKind kind, int device) {
  /**
   * Asks the driver, as the runtime would make a context on device 0 for a thread that has none.
   */
  static Pointer at(long address) {
    try (var arena = Arena.ofConfined()) {
      MemorySegment attributes =
          arena.allocateFrom(
              JAVA_INT,
              Driver.CU_POINTER_ATTRIBUTE_MEMORY_TYPE(),
              Driver.CU_POINTER_ATTRIBUTE_IS_MANAGED(),
              Driver.CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL());
      MemorySegment values = arena.allocate(JAVA_LONG, 3);
      MemorySegment places = arena.allocate(JAVA_LONG, 3);
      for (long i = 0; i < 3; i++) {
        places.setAtIndex(JAVA_LONG, i, values.address() + i * Long.BYTES);
      }
      check(Driver.cuPointerGetAttributes(3, attributes, places, address), "look up an address");
      return new Pointer(
          kindOf(values.get(JAVA_INT, 0), values.get(JAVA_INT, Long.BYTES) != 0),
          values.get(JAVA_INT, 2 * Long.BYTES));
    }
  }

  private static MemoryKind kindOf(int type, boolean managed) {
    if (managed) {
      return MemoryKind.CUDA_MANAGED;
    } else if (type == Driver.CU_MEMORYTYPE_DEVICE()) {
      return MemoryKind.CUDA;
    }
    return type == Driver.CU_MEMORYTYPE_HOST() ? MemoryKind.HOST : MemoryKind.UNKNOWN;
  }
}
