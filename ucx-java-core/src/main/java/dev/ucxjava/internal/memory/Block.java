package dev.ucxjava.internal.memory;

import java.lang.foreign.MemorySegment;
import org.jspecify.annotations.Nullable;

/**
 * A piece of pooled host memory. Only the collector unmaps it, so a segment kept after the block
 * went back to the pool sees stale bytes and cannot crash.
 */
public final class Block extends MemoryOwner {
  private static final PoolBudget.Use[] USES = PoolBudget.Use.values();

  final Home home;
  final int index;

  /** That of its latest receive, which the collector heeds only while it is reachable. */
  @Nullable Parcel parcel;

  private final MemorySegment memory;

  /** A number, which G1 does not fence. */
  private int use;

  Block(Home home, int index, MemorySegment memory) {
    super(MemoryKind.HOST);
    this.home = home;
    this.index = index;
    this.memory = memory;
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
  public long pooledBytes() {
    return capacity();
  }

  @Override
  protected void free() {
    home.takeBack(this);
  }

  @Override
  protected boolean freesQuickly() {
    return true;
  }

  void fill(MemorySegment source, long offset, long size) {
    MemorySegment.copy(source, offset, memory, 0, size);
  }

  PoolBudget.Use use() {
    return USES[use];
  }

  @SuppressWarnings("EnumOrdinal")
  void useAs(PoolBudget.Use next) {
    use = next.ordinal();
  }

  MemorySegment.Scope scope() {
    return memory.scope();
  }
}
