package dev.ucxjava.internal.memory;

import java.lang.foreign.MemorySegment;
import java.util.ArrayDeque;

/** Bytes that wait in pooled blocks, first in and first out. For one thread at a time. */
public final class ByteQueue {
  /** Small appends share a block of this size. */
  private static final long SHARED_BLOCK = 32 << 10;

  private final BufferPool pool;
  private final ArrayDeque<Chunk> chunks = new ArrayDeque<>();

  private static final class Chunk {
    final Block block;
    final MemorySegment memory;
    long start;
    long end;

    Chunk(Block block, long end) {
      this.block = block;
      this.memory = block.segment(block.capacity());
      this.end = end;
    }
  }

  public ByteQueue(BufferPool pool) {
    this.pool = pool;
  }

  public boolean isEmpty() {
    return chunks.isEmpty();
  }

  /** Appends the block's first bytes, and takes over the reference. */
  public void addLast(Block block, long size) {
    chunks.addLast(new Chunk(block, size));
  }

  /** Puts the block's first bytes in front, and takes over the reference. */
  public void addFirst(Block block, long size) {
    chunks.addFirst(new Chunk(block, size));
  }

  /** Appends a copy of the bytes. */
  public void append(MemorySegment source, long offset, long size) {
    Chunk last = chunks.peekLast();
    if (last == null || last.memory.byteSize() - last.end < size) {
      last = new Chunk(pool.takeWithinLimit(Math.max(size, SHARED_BLOCK)), 0);
      chunks.addLast(last);
    }
    MemorySegment.copy(source, offset, last.memory, last.end, size);
    last.end += size;
  }

  /** Some of the oldest bytes, which stay queued. */
  public MemorySegment front() {
    Chunk first = chunks.getFirst();
    return first.memory.asSlice(first.start, first.end - first.start);
  }

  /** Removes that many bytes of the {@link #front()}. */
  public void skip(long size) {
    Chunk first = chunks.getFirst();
    first.start += size;
    if (first.start == first.end) {
      chunks.removeFirst().block.release();
    }
  }

  public void clear() {
    chunks.forEach(chunk -> chunk.block.release());
    chunks.clear();
  }
}
