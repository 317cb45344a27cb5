package dev.ucxjava.internal.memory;

import dev.ucxjava.internal.collections.Chain;
import dev.ucxjava.internal.os.NativeMemory;
import java.lang.foreign.MemorySegment;
import org.jspecify.annotations.Nullable;

/**
 * The whole pages behind one large block, or behind several small ones of a size. They go back to
 * the system together. Guarded by its pool.
 */
final class Slab implements Home {
  private static final long PAGE = SharedPages.PAGE;

  private static final long CACHE_LINE = 64;

  /** Its place among the slabs of its size that have a block to give. */
  final Chain.Node<Slab> node = new Chain.Node<>(this);

  final int sizeClass;

  /** How many rounds of trimming have found it idle. */
  int age;

  /** Whether it may have pages. */
  boolean warm = true;

  private final BufferPool pool;
  private final boolean shared;
  private final long capacity;
  private final long stride;
  private final MemorySegment memory;

  /** Made as they are needed. */
  private final Block[] blocks;

  private final int[] idle;
  private int idleCount;
  private int made;

  Slab(BufferPool pool, int sizeClass, long capacity) {
    this.pool = pool;
    this.sizeClass = sizeClass;
    this.capacity = capacity;
    this.stride = roundUp(capacity, CACHE_LINE);
    long size = roundUp(isLarge() ? capacity : 4 * stride, PAGE);
    this.blocks = new Block[isLarge() ? 1 : (int) (size / stride)];
    this.idle = new int[blocks.length];
    long sharedAt = capacity >= SharedPages.SMALLEST_WORTH_SHARING ? SharedPages.allocate(size) : 0;
    long address = sharedAt != 0 ? sharedAt : NativeMemory.allocate(size, PAGE);
    this.shared = sharedAt != 0;
    this.memory =
        NativeMemory.whileReachable(
            address,
            size,
            shared ? () -> SharedPages.free(address, size) : () -> NativeMemory.free(address));
  }

  @Override
  public BufferPool pool() {
    return pool;
  }

  @Override
  public void takeBack(Block block) {
    pool.recycle(block);
  }

  @Override
  public @Nullable Gift giveAway(Block block) {
    long guard = shared ? Guard.take() : 0;
    if (guard == 0) {
      return null;
    }
    if (!block.tryDropOnlyReference()) {
      Guard.giveBack(guard);
      return null;
    }
    Place place = new Place();
    place.describe(block.address(), block.capacity(), guard, Guard.newSeal());
    Guard.set(guard, place.seal);
    Gift gift = new Gift(block, place, guard);
    pool.given(block, guard);
    return gift;
  }

  long size() {
    return memory.byteSize();
  }

  boolean isLarge() {
    return capacity >= PAGE;
  }

  boolean isIdle() {
    return idleCount == made;
  }

  boolean isFull() {
    return idleCount == 0 && made == blocks.length;
  }

  /** The block that came back last, or a new one. */
  Block take() {
    age = 0;
    if (idleCount > 0) {
      Block block = blocks[idle[--idleCount]];
      block.revive();
      return block;
    }
    Block block =
        new Block(this, made, NativeMemory.sliceWithOwnScope(memory, made * stride, capacity));
    MemoryOwners.register(block.scope(), block);
    blocks[made++] = block;
    return block;
  }

  void makeIdle(int index) {
    idle[idleCount++] = index;
  }

  void dropPages() {
    if (shared) {
      NativeMemory.removePages(memory.address(), size());
    } else {
      NativeMemory.dropPages(memory.address(), size());
    }
  }

  /** Leaves it to the collector, which frees it once no segment refers to it. */
  void disown() {
    for (int i = 0; i < made; i++) {
      MemoryOwners.unregister(blocks[i].scope());
    }
  }

  private static long roundUp(long size, long unit) {
    return (size + unit - 1) & -unit;
  }
}
