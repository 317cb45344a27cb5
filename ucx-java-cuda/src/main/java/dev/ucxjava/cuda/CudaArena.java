package dev.ucxjava.cuda;

import dev.ucxjava.internal.memory.MemoryKind;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;

/**
 * An arena of device, pinned or managed memory, drawn from its device's pool. Any thread may
 * allocate from it and close it. Its segments are sent and received without a copy.
 *
 * <p>New memory is <b>not zeroed</b>. Reading or writing a segment of device memory from Java
 * throws {@link WrongThreadException}, and so do the inherited {@code allocateFrom} methods: use
 * {@link #copyOf} and {@link CudaDevice#copy}, and give a kernel the segment's {@code address()}.
 */
public final class CudaArena implements Arena {
  // No machine has this much, and below it the pool's arithmetic cannot overflow.
  private static final long MAX_SIZE = 1L << 56;

  /** Copies between any two kinds of memory. */
  interface Copier {
    void copy(MemorySegment source, MemorySegment target);
  }

  private final BlockPool pool;
  private final Copier copier;
  private final OwnedWindow window;
  private final Queue<BlockPool.Block> blocks = new ConcurrentLinkedQueue<>();

  CudaArena(BlockPool pool, MemoryKind kind, boolean accessible, Copier copier) {
    this.pool = pool;
    this.copier = copier;
    window = OwnedWindow.open(kind, accessible, () -> blocks.forEach(pool::giveBack));
  }

  /**
   * Allocates memory that lives until the arena is closed.
   *
   * @throws IllegalArgumentException if the size is negative or the alignment no power of two
   * @throws IllegalStateException if the arena is closed
   * @throws CudaException if there is not enough memory
   */
  @Override
  public MemorySegment allocate(long byteSize, long byteAlignment) {
    if (byteSize < 0 || byteSize > MAX_SIZE) {
      throw new IllegalArgumentException("Cannot allocate " + byteSize + " bytes");
    }
    if (Long.bitCount(byteAlignment) != 1 || byteAlignment < 0 || byteAlignment > MAX_SIZE) {
      throw new IllegalArgumentException("Cannot align memory to " + byteAlignment + " bytes");
    }
    // The reference keeps a concurrent close from returning the blocks before this one is listed.
    if (!window.scope().isAlive() || !window.tryRetain()) {
      throw new IllegalStateException("The arena is closed");
    }
    try {
      var block = pool.take(byteSize + Math.max(0, byteAlignment - BlockPool.ALIGNMENT));
      blocks.add(block);
      return window.segment((block.address() + byteAlignment - 1) & -byteAlignment, byteSize);
    } finally {
      window.release();
    }
  }

  /**
   * Allocates a copy of any segment, and returns when it is complete. Fails as {@link
   * #allocate(long, long)} and {@link CudaDevice#copy} do.
   */
  public MemorySegment copyOf(MemorySegment source) {
    MemorySegment copy = allocate(source.byteSize());
    copier.copy(source, copy);
    return copy;
  }

  @Override
  public MemorySegment.Scope scope() {
    return window.scope();
  }

  /**
   * Ends the segments' life at once; a second call does nothing. The memory returns to the pool
   * when the last send, receive or {@link CudaStream} operation on it has ended. The arena knows
   * nothing of your kernels: finish them first, or tell it with {@link CudaStream#keep}.
   */
  @Override
  public void close() {
    window.close();
  }
}
