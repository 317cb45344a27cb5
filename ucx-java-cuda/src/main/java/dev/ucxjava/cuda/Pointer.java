package dev.ucxjava.cuda;

import static dev.ucxjava.cuda.CudaCalls.check;

import dev.ucxjava.cuda.internal.bindings.cudart.Cudart;
import dev.ucxjava.cuda.internal.bindings.cudart.cudaPointerAttributes;
import dev.ucxjava.internal.memory.MemoryKind;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;

/** What CUDA knows of an address. The kind is {@code UNKNOWN} if CUDA did not allocate it. */
record Pointer(MemoryKind kind, int device) {
  static Pointer at(long address) {
    try (var arena = Arena.ofConfined()) {
      MemorySegment attributes = cudaPointerAttributes.allocate(arena);
      check(
          Cudart.cudaPointerGetAttributes(attributes, MemorySegment.ofAddress(address)),
          "look up an address");
      return new Pointer(
          kindOf(cudaPointerAttributes.type(attributes)), cudaPointerAttributes.device(attributes));
    }
  }

  private static MemoryKind kindOf(int type) {
    if (type == Cudart.cudaMemoryTypeDevice()) {
      return MemoryKind.CUDA;
    } else if (type == Cudart.cudaMemoryTypeManaged()) {
      return MemoryKind.CUDA_MANAGED;
    }
    return type == Cudart.cudaMemoryTypeHost() ? MemoryKind.HOST : MemoryKind.UNKNOWN;
  }
}
