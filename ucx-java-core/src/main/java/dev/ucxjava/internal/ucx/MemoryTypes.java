package dev.ucxjava.internal.ucx;

import dev.ucxjava.internal.bindings.ucp.Ucp;

/** The kinds of memory that a context supports, with a bit for each {@code ucs_memory_type_t}. */
record MemoryTypes(long mask) {
  /**
   * {@code UCS_MEMORY_TYPE_RDMA}, an mlx5 adapter's own memory. UCX can allocate it if asked, but
   * never takes a buffer that it is given for it.
   */
  private static final int ADAPTER = 5;

  boolean hasCuda() {
    return (mask & 1L << Ucp.UCS_MEMORY_TYPE_CUDA()) != 0;
  }

  /** Whether UCX takes every buffer for the host's. */
  boolean detectsOnlyHost() {
    return (mask & ~(1L << ADAPTER)) == 1L << Ucp.UCS_MEMORY_TYPE_HOST();
  }
}
