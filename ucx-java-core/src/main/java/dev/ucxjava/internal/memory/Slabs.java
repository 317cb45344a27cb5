package dev.ucxjava.internal.memory;

import dev.ucxjava.internal.collections.Chain;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;

/** A pool's slabs, in four sizes to each doubling, and which of them have pages. Guarded by it. */
final class Slabs {
  static final long LARGEST = 1L << 46;

  private static final int SMALLEST_SHIFT = 6;

  private final BufferPool pool;
  private final Set<Slab> all = new LinkedHashSet<>();

  /** For each size, those that have a block to give: first the last used, last the cold. */
  private final List<Chain<Slab>> giving =
      Stream.generate(Chain<Slab>::new).limit(sizeClass(LARGEST) + 1L).toList();

  private long warmBytes;

  Slabs(BufferPool pool) {
    this.pool = pool;
  }

  long warmBytes() {
    return warmBytes;
  }

  boolean hasWarmBlock(int sizeClass) {
    Slab slab = giving.get(sizeClass).first();
    return slab != null && slab.warm;
  }

  Block take(int sizeClass) {
    Slab slab = giving.get(sizeClass).first();
    if (slab == null) {
      slab = new Slab(pool, sizeClass, capacity(sizeClass));
      all.add(slab);
      giving.get(sizeClass).add(slab.node);
      warmBytes += slab.size();
    } else if (!slab.warm) {
      slab.warm = true;
      warmBytes += slab.size();
    }
    Block block = slab.take();
    if (slab.isFull()) {
      slab.node.unlink();
    }
    return block;
  }

  void takeBack(Block block) {
    Slab slab = (Slab) block.home;
    slab.makeIdle(block.index);
    if (!slab.node.isLinked()) {
      Chain<Slab> chain = giving.get(slab.sizeClass);
      chain.addBefore(slab.node, chain.head());
    }
  }

  /** Ages those that are idle, and returns the greatest age. */
  int age() {
    int oldest = 0;
    if (warmBytes > 0) {
      for (Slab slab : all) {
        oldest = slab.warm && slab.isIdle() ? Math.max(oldest, ++slab.age) : oldest;
      }
    }
    return oldest;
  }

  /** Takes idle slabs of at least that age out, until so many warm bytes are left. */
  List<Slab> withdraw(int age, long warmBytesLeft) {
    List<Slab> taken = new ArrayList<>();
    for (Iterator<Slab> slabs = all.iterator(); slabs.hasNext() && warmBytes > warmBytesLeft; ) {
      Slab slab = slabs.next();
      if (slab.warm && slab.isIdle() && slab.age >= age) {
        taken.add(slab);
        slabs.remove();
        slab.node.unlink();
        warmBytes -= slab.size();
      }
    }
    return taken;
  }

  /** Keeps a withdrawn slab that has lost its pages. */
  void keepCold(Slab slab) {
    slab.warm = false;
    all.add(slab);
    giving.get(slab.sizeClass).add(slab.node);
  }

  /** Forgets all of them, in use or not. */
  void disown() {
    for (Slab slab : all) {
      slab.disown();
      slab.node.unlink();
    }
    all.clear();
    warmBytes = 0;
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
