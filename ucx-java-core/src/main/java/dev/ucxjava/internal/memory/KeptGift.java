package dev.ucxjava.internal.memory;

import dev.ucxjava.internal.os.NativeMemory;
import dev.ucxjava.internal.os.OtherProcess;
import dev.ucxjava.internal.os.SharedSegment;
import java.lang.foreign.MemorySegment;
import java.lang.ref.Reference;
import java.lang.ref.WeakReference;
import java.util.HashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * The pages of a block that a neighbour has handed over. They outlast the connection and the giver.
 *
 * @param guardMemory keeps the guard's segment attached
 */
record KeptGift(BufferPool pool, Place place, MemorySegment guardMemory) implements Home {
  /** Writable attachments by their ids. Only the collector detaches one, as with any block. */
  private static final Map<Long, WeakReference<MemorySegment>> ATTACHED = new HashMap<>();

  /** The whole segment, or null if it cannot be attached. */
  static synchronized @Nullable MemorySegment attach(long id) {
    ATTACHED.values().removeIf(each -> each.refersTo(null));
    WeakReference<MemorySegment> known = ATTACHED.get(id);
    MemorySegment memory = known == null ? null : known.get();
    SharedSegment segment = memory == null ? SharedSegment.attach((int) id, 0) : null;
    if (segment != null) {
      memory = NativeMemory.whileReachable(segment.address(), segment.size(), segment::detach);
      ATTACHED.put(id, new WeakReference<>(memory));
    }
    return memory;
  }

  /**
   * Takes the gift at a place that lies within those segments, unless its giver has taken it back.
   */
  static @Nullable Block keep(
      BufferPool pool, Place place, long size, MemorySegment bytes, MemorySegment guards) {
    Block block =
        new Block(
            new KeptGift(pool, place.copy(), guards),
            0,
            NativeMemory.sliceWithOwnScope(bytes, place.bytes, size));
    if (!Guard.replace(guards.address() + place.guard, place.seal, -OtherProcess.OWN_ID)) {
      return null;
    }
    MemoryOwners.register(block.scope(), block);
    pool.startCounting(block);
    return block;
  }

  @Override
  public void takeBack(Block block) {
    MemoryOwners.unregister(block.scope());
    pool.stopCounting(block.capacity(), block.use());
    try {
      Guard.set(guard(), 0);
    } finally {
      Reference.reachabilityFence(guardMemory);
    }
  }

  /** It goes on as it came, and so still returns to its first owner. */
  @Override
  public @Nullable Gift giveAway(Block block) {
    if (!block.tryDropOnlyReference()) {
      return null;
    }
    MemoryOwners.unregister(block.scope());
    place.seal = Guard.newSeal();
    Guard.set(guard(), place.seal);
    return new Gift(block, place, guard());
  }

  private long guard() {
    return guardMemory.address() + place.guard;
  }
}
