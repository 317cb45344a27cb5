package dev.ucxjava.cuda;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.SequencedSet;
import java.util.concurrent.Executor;
import java.util.function.LongUnaryOperator;

/**
 * Keeps memory that CUDA is slow to allocate and slower to free, in blocks of fixed sizes.
 *
 * <p>Small blocks are cut from a larger slab, which also lets a cuda_ipc peer map one allocation
 * for many messages. CUDA is never called under the pool's lock, and giving a block back never
 * calls it at all: {@code cudaFree} waits for the whole device, and the caller may be a progress
 * thread.
 */
final class BlockPool {
  /** The alignment of every block, which is the least that CUDA's allocators promise. */
  static final long ALIGNMENT = 256;

  private static final long MIN_SLAB = 2L << 20;
  private static final long MAX_SHARED_SLAB = 32L << 20;
  private static final int BLOCKS_WANTED_PER_SLAB = 16;
  private static final int SIZES_PER_DOUBLING = 8;

  /** A piece of a slab. */
  record Block(Slab slab, long address) {}

  /** One allocation by CUDA, cut into equal blocks. */
  static final class Slab {
    private final long address;
    private final long size;
    private final long blockSize;
    private final List<Block> freeBlocks = new ArrayList<>();

    private Slab(long address, long size, long blockSize) {
      this.address = address;
      this.size = size;
      this.blockSize = blockSize;
      for (long offset = size - blockSize; offset >= 0; offset -= blockSize) {
        freeBlocks.add(new Block(this, address + offset));
      }
    }

    private boolean isIdle() {
      return freeBlocks.size() * blockSize == size;
    }
  }

  /** Gives a whole slab back to CUDA. */
  interface Deallocator {
    void free(long address, long size);
  }

  private final LongUnaryOperator allocate;
  private final Deallocator deallocator;
  private final Executor background;
  private final Object trimming = new Object();
  private final Map<Long, SequencedSet<Slab>> slabsWithRoom = new HashMap<>();
  private final SequencedSet<Slab> idleOldestFirst = new LinkedHashSet<>();
  private long idleLimit;
  private long idleBytes;
  private long reservedBytes;
  private long usedBytes;
  private long allocations;

  BlockPool(
      LongUnaryOperator allocate, Deallocator deallocator, long idleLimit, Executor background) {
    this.allocate = allocate;
    this.deallocator = deallocator;
    this.idleLimit = idleLimit;
    this.background = background;
  }

  /** Powers of two up to a slab; beyond it finer steps, since device memory is scarce. */
  static long blockSize(long size) {
    if (size <= MIN_SLAB) {
      return size <= ALIGNMENT ? ALIGNMENT : Long.highestOneBit(size - 1) << 1;
    }
    long step = Math.max(MIN_SLAB, Long.highestOneBit(size) / SIZES_PER_DOUBLING);
    return Math.ceilDiv(size, step) * step;
  }

  Block take(long size) {
    long blockSize = blockSize(size);
    synchronized (this) {
      SequencedSet<Slab> slabs = slabsWithRoom(blockSize);
      if (!slabs.isEmpty()) {
        return takeFrom(slabs.getLast());
      }
    }
    Slab slab = newSlab(blockSize);
    synchronized (this) {
      allocations++;
      reservedBytes += slab.size;
      slabsWithRoom(blockSize).add(slab);
      return takeFrom(slab);
    }
  }

  synchronized void giveBack(Block block) {
    Slab slab = block.slab();
    slab.freeBlocks.add(block);
    usedBytes -= slab.blockSize;
    slabsWithRoom(slab.blockSize).add(slab);
    if (slab.isIdle()) {
      idleOldestFirst.add(slab);
      idleBytes += slab.size;
      trimLaterIfOverLimit();
    }
  }

  synchronized void idleLimit(long bytes) {
    idleLimit = bytes;
    trimLaterIfOverLimit();
  }

  /** Frees idle slabs until at most {@code keep} bytes of them remain. */
  void trim(long keep) {
    // Held throughout, so that a caller short of memory also waits for frees under way.
    synchronized (trimming) {
      removeIdleBeyond(keep).forEach(slab -> deallocator.free(slab.address, slab.size));
    }
  }

  synchronized PoolUsage usage() {
    return new PoolUsage(usedBytes, reservedBytes, allocations);
  }

  private void trimLaterIfOverLimit() {
    long limit = idleLimit;
    if (idleBytes > limit) {
      background.execute(() -> trim(limit));
    }
  }

  private synchronized List<Slab> removeIdleBeyond(long keep) {
    var removed = new ArrayList<Slab>();
    while (idleBytes > keep) {
      Slab slab = idleOldestFirst.removeFirst();
      slabsWithRoom(slab.blockSize).remove(slab);
      idleBytes -= slab.size;
      reservedBytes -= slab.size;
      removed.add(slab);
    }
    return removed;
  }

  private Block takeFrom(Slab slab) {
    if (idleOldestFirst.remove(slab)) {
      idleBytes -= slab.size;
    }
    Block block = slab.freeBlocks.removeLast();
    if (slab.freeBlocks.isEmpty()) {
      slabsWithRoom(slab.blockSize).remove(slab);
    }
    usedBytes += slab.blockSize;
    return block;
  }

  private Slab newSlab(long blockSize) {
    long blocks =
        Math.max(
            MIN_SLAB / blockSize,
            Math.clamp(MAX_SHARED_SLAB / blockSize, 1, BLOCKS_WANTED_PER_SLAB));
    try {
      return new Slab(allocate.applyAsLong(blocks * blockSize), blocks * blockSize, blockSize);
    } catch (CudaException e) {
      if (!e.isOutOfMemory()) {
        throw e;
      }
      trim(0);
      return new Slab(allocate.applyAsLong(blockSize), blockSize, blockSize);
    }
  }

  private SequencedSet<Slab> slabsWithRoom(long blockSize) {
    return slabsWithRoom.computeIfAbsent(blockSize, _ -> new LinkedHashSet<>());
  }
}
