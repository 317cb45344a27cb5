package dev.ucxjava.internal.memory;

import java.lang.foreign.MemorySegment;

/** What is known of memory's pages, which decides whether an RDMA adapter will take them. */
public enum Origin {
  /** Allocated by this library: only the limit on locked memory can stand in the way. */
  OWN,
  /** Somebody else's, and said to be writable. */
  FOREIGN,
  /** UCX registers all memory for writing, even to send from it. */
  READ_ONLY;

  /** Of memory that this library did not allocate. */
  public static Origin ofForeign(MemorySegment segment) {
    return segment.isReadOnly() ? READ_ONLY : FOREIGN;
  }
}
