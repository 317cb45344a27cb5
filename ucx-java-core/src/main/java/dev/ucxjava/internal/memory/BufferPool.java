package dev.ucxjava.internal.memory;

import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * Host memory for use per message, in four sizes to each doubling. Small blocks are kept for good.
 * Large ones keep their pages only while they are few and recently used.
 */
public final class BufferPool {
  private static final int SMALLEST_SHIFT = 6;
  private static final int LARGEST_SHIFT = 46;
  private static final long LARGE = 64 << 10;
  private static final long MOST_WARM_BYTES = 128 << 20;
  private static final long WARM_NANOS = TimeUnit.SECONDS.toNanos(5);

  private final List<ArrayDeque<Block>> idle = new ArrayList<>();
  private final List<Block> all = new ArrayList<>();

  /** Large idle blocks that still have their pages, oldest first. Also guards its byte count. */
  private final ArrayDeque<Block> warm = new ArrayDeque<>();

  private long warmBytes;
  private volatile boolean closed;

  /** An empty pool. */
  public BufferPool() {
    for (int i = 0; i <= sizeClass(1L << LARGEST_SHIFT); i++) {
      idle.add(new ArrayDeque<>(0));
    }
  }

  /** A block of at least that size, with unspecified contents and one reference. */
  public Block take(long size) {
    if (size > 1L << LARGEST_SHIFT) {
      throw new OutOfMemoryError("cannot allocate " + size + " bytes of native memory");
    }
    int sizeClass = sizeClass(size);
    Block block = capacity(sizeClass) >= LARGE ? takeWarm(sizeClass) : null;
    if (block == null) {
      ArrayDeque<Block> stack = idle.get(sizeClass);
      synchronized (stack) {
        block = stack.pollLast();
      }
    }
    if (block == null) {
      return create(sizeClass);
    }
    block.revive();
    return block;
  }

  /** Gives back the pages of large blocks that have long been idle. */
  public void trim(long now) {
    synchronized (warm) {
      while (!warm.isEmpty() && now - warm.getFirst().idleSince > WARM_NANOS) {
        coolOldest();
      }
    }
  }

  /** The bytes of blocks that are in use, by a buffer or by an operation. */
  public long bytesInUse() {
    long bytes = 0;
    synchronized (all) {
      for (Block block : all) {
        bytes += block.isInUse() ? block.capacity() : 0;
      }
    }
    return bytes;
  }

  /** Leaves every block to the collector, which frees it once no segment refers to it. */
  public void close() {
    synchronized (all) {
      closed = true;
      all.forEach(block -> MemoryOwners.unregister(block.scope()));
      all.clear();
    }
    trim(System.nanoTime() + 2 * WARM_NANOS);
    for (ArrayDeque<Block> stack : idle) {
      synchronized (stack) {
        stack.clear();
      }
    }
  }

  void recycle(Block block) {
    if (block.capacity() < LARGE) {
      keep(block);
      return;
    }
    synchronized (warm) {
      block.idleSince = System.nanoTime();
      warm.addLast(block);
      warmBytes += block.capacity();
      // Two of any size stay warm, or a stream of huge messages would fault in every page anew.
      long limit = closed ? 0 : Math.max(MOST_WARM_BYTES, 2 * block.capacity());
      while (warmBytes > limit) {
        coolOldest();
      }
    }
  }

  private @Nullable Block takeWarm(int sizeClass) {
    synchronized (warm) {
      Block newest = warm.peekLast();
      if (newest != null && newest.sizeClass == sizeClass) {
        warmBytes -= newest.capacity();
        return warm.removeLast();
      }
      for (Iterator<Block> blocks = warm.descendingIterator(); blocks.hasNext(); ) {
        Block block = blocks.next();
        if (block.sizeClass == sizeClass) {
          blocks.remove();
          warmBytes -= block.capacity();
          return block;
        }
      }
      return null;
    }
  }

  private void coolOldest() {
    Block block = warm.removeFirst();
    warmBytes -= block.capacity();
    block.dropPages();
    keep(block);
  }

  private void keep(Block block) {
    if (!closed) {
      ArrayDeque<Block> stack = idle.get(block.sizeClass);
      synchronized (stack) {
        stack.addLast(block);
      }
    }
  }

  private Block create(int sizeClass) {
    Block block = new Block(this, sizeClass, capacity(sizeClass));
    synchronized (all) {
      if (!closed) {
        all.add(block);
        MemoryOwners.register(block.scope(), block);
      }
    }
    return block;
  }

  static int sizeClass(long size) {
    if (size <= 1 << SMALLEST_SHIFT) {
      return 0;
    }
    int shift = 63 - Long.numberOfLeadingZeros(size - 1);
    int quarter = (int) ((size - 1) >>> (shift - 2)) & 3;
    return (shift - SMALLEST_SHIFT) * 4 + quarter + 1;
  }

  static long capacity(int sizeClass) {
    return (4L + sizeClass % 4) << (sizeClass / 4 + SMALLEST_SHIFT - 2);
  }
}
