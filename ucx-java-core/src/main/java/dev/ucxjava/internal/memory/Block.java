package dev.ucxjava.internal.memory;

import dev.ucxjava.internal.os.NativeMemory;
import java.lang.foreign.MemorySegment;

/**
 * A piece of pooled host memory. Only the collector unmaps it, so a segment kept after the block
 * went back to the pool sees stale bytes and cannot crash.
 */
public final class Block extends MemoryOwner {
  private static final long CACHE_LINE = 64;

  /** The largest page size of any Linux platform; dropping pages needs an aligned start. */
  private static final long PAGE = 64 << 10;

  final int sizeClass;
  long idleSince;

  private final BufferPool pool;
  private final MemorySegment memory;

  Block(BufferPool pool, int sizeClass, long capacity) {
    super(MemoryKind.HOST);
    this.pool = pool;
    this.sizeClass = sizeClass;
    long address = NativeMemory.allocate(capacity, capacity >= PAGE ? PAGE : CACHE_LINE);
    this.memory = NativeMemory.freedWhenUnreachable(address, capacity);
  }

  public long address() {
    return memory.address();
  }

  public long capacity() {
    return memory.byteSize();
  }

  /** The first {@code size} bytes. */
  public MemorySegment segment(long size) {
    return memory.asSlice(0, size);
  }

  /** Copies the first {@code size} bytes out, and drops the caller's reference. */
  public void drainTo(MemorySegment target, long offset, long size) {
    try {
      if (size > 0) {
        MemorySegment.copy(memory, 0, target, offset, size);
      }
    } finally {
      release();
    }
  }

  /** Whether the block stands in for the segment with a copy, rather than being its memory. */
  public boolean isCopyOf(MemorySegment segment) {
    return !segment.scope().equals(memory.scope());
  }

  @Override
  public long addressOf(MemorySegment segment, long offset) {
    return isCopyOf(segment) ? address() : segment.address() + offset;
  }

  @Override
  public long copiedBytes(MemorySegment data) {
    return isCopyOf(data) ? capacity() : 0;
  }

  @Override
  protected void free() {
    pool.recycle(this);
  }

  @Override
  protected boolean freesQuickly() {
    return true;
  }

  void fill(MemorySegment source, long offset, long size) {
    MemorySegment.copy(source, offset, memory, 0, size);
  }

  void dropPages() {
    NativeMemory.dropPages(address(), capacity() & -PAGE);
  }

  MemorySegment.Scope scope() {
    return memory.scope();
  }
}
