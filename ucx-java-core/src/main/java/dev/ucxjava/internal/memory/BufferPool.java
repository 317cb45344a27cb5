package dev.ucxjava.internal.memory;

import dev.ucxjava.internal.memory.PoolBudget.Use;
import dev.ucxjava.internal.os.MemoryLimit;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Host memory for use per message, within a limit. Each block has unspecified contents and one
 * reference. Memory that has been idle for a few seconds goes back to the system. For any thread.
 */
public final class BufferPool {
  /** A receive under this size passes those that wait for room. */
  public static final long SHORT = 4096;

  private static final long LEAST_DEFAULT_LIMIT = 256 << 20;

  /** So much idle memory may stay although other sizes are in demand. */
  private static final long SPARE_BYTES = 128 << 20;

  private static final long ROUND_NANOS = TimeUnit.MILLISECONDS.toNanos(2500);
  private static final int IDLE_ROUNDS = 2;
  private static final int GIVEN_LOOKED_AT = 64;

  final LostAndFound lostAndFound = new LostAndFound();

  private final PoolBudget budget;
  private final Slabs slabs = new Slabs(this);
  private final GivenBlocks given = new GivenBlocks();
  private final Consumer<Block> taker = slabs::takeBack;
  private final List<Runnable> watchers = new ArrayList<>();
  private long lastRound = System.nanoTime();
  private boolean closed;

  public BufferPool(long limit) {
    this.budget = new PoolBudget(limit);
  }

  /** Half of what the process may use beyond its heap. */
  public static long defaultLimit() {
    return Math.max(
        LEAST_DEFAULT_LIMIT, (MemoryLimit.ofProcess() - Runtime.getRuntime().maxMemory()) / 2);
  }

  /** What a block of that size counts against the limit. */
  public static long capacityFor(long size) {
    return size > Slabs.LARGEST ? size : Slabs.capacity(Slabs.sizeClass(size));
  }

  public long limit() {
    return budget.limit;
  }

  /** A block for the library's own needs, which something else bounds. */
  public synchronized Block take(long size) {
    return take(size, Use.OTHER);
  }

  /**
   * A block for the user, or for a copy of the user's bytes.
   *
   * @throws PoolFullException at the limit
   */
  public synchronized Block takeWithinLimit(long size) {
    long capacity = capacityFor(size);
    if (capacity > budget.limit || !lostAndFound.note(budget.admitsOther(capacity))) {
      throw new PoolFullException(size, capacity <= budget.limit, budget.inUse(), budget.limit);
    }
    return take(size, Use.OTHER);
  }

  /** A block for a message that nobody has asked for yet. */
  public synchronized Block takeToKeep(long size) {
    return take(size, Use.KEPT);
  }

  /** A block for a receive, or null if that has to wait. */
  public synchronized @Nullable Block takeToReceive(long size) {
    return size <= Slabs.LARGEST && admitsReceive(capacityFor(size))
        ? take(size, Use.RECEIVED)
        : null;
  }

  /** A block for each size that is not 0, or null if they have to wait. */
  public synchronized @Nullable Block @Nullable [] takeToReceive(long[] sizes, boolean regardless) {
    if (!regardless && !admitsReceive(capacityFor(sizes))) {
      return null;
    }
    @Nullable Block[] blocks = new Block[sizes.length];
    try {
      for (int i = 0; i < sizes.length; i++) {
        blocks[i] = sizes[i] == 0 ? null : take(sizes[i], Use.RECEIVED);
      }
    } catch (OutOfMemoryError e) {
      Arrays.stream(blocks).filter(Objects::nonNull).forEach(Block::release);
      throw e;
    }
    return blocks;
  }

  /** Counts a block that is in use as a receive's, unless that has to wait. */
  public synchronized boolean passToReceive(Block block, boolean regardless) {
    budget.add(block.use(), -block.capacity());
    boolean admitted = regardless || block.use() == Use.RECEIVED || admitsReceive(block.capacity());
    if (admitted) {
      block.useAs(Use.RECEIVED);
    }
    budget.add(block.use(), block.capacity());
    return admitted;
  }

  /** Counts a block that is in use as that of a message which nobody has asked for. */
  public synchronized void passToKeep(Block block) {
    budget.add(block.use(), -block.capacity());
    block.useAs(Use.KEPT);
    budget.add(Use.KEPT, block.capacity());
    tellWatchers();
  }

  /** Why blocks of those sizes could never be received together, or null if they could. */
  public @Nullable String whyNeverReceived(long... sizes) {
    return capacityFor(sizes) <= budget.largestReceive()
        ? null
        : "receives may fill only "
            + budget.largestReceive()
            + " bytes of the poolLimit of "
            + budget.limit
            + "; raise that, or receive into memory of your own";
  }

  /** Has the watcher called once, when a block next comes back. It must return at once. */
  public synchronized void watch(Runnable watcher) {
    if (!watchers.contains(watcher)) {
      watchers.add(watcher);
    }
  }

  public synchronized void unwatch(Runnable watcher) {
    watchers.remove(watcher);
  }

  /** Keeps the time. Returns true if {@link #trim()} has work, which can take milliseconds. */
  public synchronized boolean isTrimDue(long now) {
    if (now - lastRound < ROUND_NANOS) {
      return false;
    }
    lastRound = now;
    given.collectAll(taker);
    boolean full = lostAndFound.endRound();
    return slabs.age() >= IDLE_ROUNDS || full;
  }

  /** Gives back the pages that have long been idle, and has a full pool look for lost blocks. */
  public void trim() {
    List<Slab> idle;
    synchronized (this) {
      idle = slabs.withdraw(IDLE_ROUNDS, 0);
    }
    cool(idle);
    lostAndFound.search(this);
  }

  /** How many received results the collector has found lost before anybody had read them. */
  public long resultsLost() {
    return lostAndFound.found.get();
  }

  /** The bytes of blocks that are in use, by a buffer or by an operation. */
  public synchronized long bytesInUse() {
    return budget.inUse();
  }

  /** Leaves every block to the collector, which frees it once no segment refers to it. */
  public synchronized void close() {
    closed = true;
    given.collectAll(taker);
    given.abandon();
    cool(slabs.withdraw(0, 0));
    slabs.disown();
  }

  synchronized void recycle(Block block) {
    if (!closed) {
      slabs.takeBack(block);
    } else if (block.home instanceof Slab slab && slab.isLarge()) {
      slab.dropPages();
    }
    stopCounting(block.capacity(), block.use());
  }

  synchronized void given(Block block, long guard) {
    given.add(block, guard);
    if (closed) {
      given.abandon();
    }
  }

  /** Counts a neighbour's gift like a message that nobody has asked for. */
  synchronized void startCounting(Block block) {
    block.useAs(Use.KEPT);
    budget.add(Use.KEPT, block.capacity());
  }

  synchronized void stopCounting(long bytes, Use use) {
    budget.add(use, -bytes);
    tellWatchers();
  }

  private boolean admitsReceive(long capacity) {
    return capacity == 0 || lostAndFound.note(budget.admitsReceive(capacity, capacity < SHORT));
  }

  private Block take(long size, Use use) {
    if (size > Slabs.LARGEST) {
      throw new OutOfMemoryError("cannot allocate " + size + " bytes of native memory");
    }
    int sizeClass = Slabs.sizeClass(size);
    if (size >= SharedPages.SMALLEST_WORTH_SHARING) {
      // One that has just come back is likelier to be in a cache than one that has lain here.
      given.collect(slabs.hasWarmBlock(sizeClass) ? 1 : GIVEN_LOOKED_AT, taker);
    }
    if (!slabs.hasWarmBlock(sizeClass)) {
      makeWayFor(size);
    }
    Block block = slabs.take(sizeClass);
    block.useAs(use);
    budget.add(use, block.capacity());
    if (closed) {
      slabs.disown();
    }
    return block;
  }

  /** New pages are about to be touched, so those of other sizes go if they are many. */
  private void makeWayFor(long size) {
    long needed = budget.inUse() + size;
    long spare = Math.clamp(budget.limit - needed, 0, Math.max(SPARE_BYTES, needed));
    if (slabs.warmBytes() - budget.inUse() > spare) {
      cool(slabs.withdraw(0, budget.inUse() + spare / 2));
    }
  }

  /** Small slabs go altogether, as their blocks can cost the heap more than they hold. */
  private void cool(List<Slab> withdrawn) {
    for (Slab slab : withdrawn) {
      slab.dropPages();
      synchronized (this) {
        if (slab.isLarge() && !closed) {
          slabs.keepCold(slab);
        } else {
          slab.disown();
        }
      }
    }
  }

  private void tellWatchers() {
    while (!watchers.isEmpty()) {
      watchers.removeLast().run();
    }
  }

  /** A peer names the sizes, so the sum must not overflow. */
  private static long capacityFor(long[] sizes) {
    long sum = 0;
    for (long size : sizes) {
      sum =
          Math.min(
              sum + (size == 0 ? 0 : capacityFor(Math.min(size, Slabs.LARGEST))),
              Long.MAX_VALUE / 4);
    }
    return sum;
  }
}
