package dev.ucxjava.internal.lane;

import dev.ucxjava.internal.memory.MemoryOwner;
import java.lang.foreign.MemorySegment;

/** Memory that has been made reachable for peers. For any thread. */
public interface Mapping {
  String HOST_ONLY =
      "on the plain wire remote access is for host memory; use the managed wire, or send GPU memory as a message";

  /** Makes mappings for all networks of a context. For any thread. */
  interface Source {
    /** Allocates memory where peers reach it best. */
    Mapping allocate(long size);

    Mapping register(MemorySegment segment);

    /** False for read-only memory where an RDMA adapter would have to take it. */
    boolean canRegister(MemorySegment segment);

    /** Whether the processor must not touch that memory. */
    default boolean isOnDevice(MemoryOwner owner, MemorySegment segment) {
      return owner.kind().isOnDevice();
    }

    /** UCX's emulation of remote access would touch such memory from the processor. */
    default Mapping registerOnDevice(MemorySegment segment) {
      throw new IllegalArgumentException(HOST_ONLY);
    }
  }

  /** Where allocated memory starts. */
  long address();

  /** What {@link Lane#reach} needs. */
  byte[] key();

  /** Lets no further neighbour map it, and returns whether one has yet to let go. */
  default boolean isStillReached() {
    return false;
  }

  void unmap();
}
