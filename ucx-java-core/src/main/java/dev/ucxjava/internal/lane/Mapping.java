package dev.ucxjava.internal.lane;

import java.lang.foreign.MemorySegment;

/** Memory that has been made reachable for peers. For any thread. */
public interface Mapping {
  /** Makes mappings for all networks of a context. For any thread. */
  interface Source {
    /** Allocates memory where peers reach it best. */
    Mapping allocate(long size);

    Mapping register(MemorySegment segment);

    /** False for read-only memory where an RDMA adapter would have to take it. */
    boolean canRegister(MemorySegment segment);
  }

  /** Where allocated memory starts. */
  long address();

  /** What {@link Lane#reach} needs. */
  byte[] key();

  void unmap();
}
