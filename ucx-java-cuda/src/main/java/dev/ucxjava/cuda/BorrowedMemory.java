package dev.ucxjava.cuda;

import java.lang.foreign.MemorySegment;

/** CUDA memory that another library owns, as a segment. Made by {@link Cuda#borrow}. */
public final class BorrowedMemory implements AutoCloseable {
  private final OwnedWindow window;
  private final MemorySegment segment;

  BorrowedMemory(OwnedWindow window, long address, long size) {
    this.window = window;
    segment = window.segment(address, size);
  }

  /** Returns the memory, to be used from any thread like a segment of a {@link CudaArena}. */
  public MemorySegment segment() {
    return segment;
  }

  /**
   * Ends the segment's life at once, from any thread; a second call does nothing. The owner is told
   * when the last operation on the memory has ended.
   */
  @Override
  public void close() {
    window.close();
  }
}
