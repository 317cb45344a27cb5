package dev.ucxjava.internal.memory;

import java.lang.ref.Reference;
import org.jspecify.annotations.Nullable;

/**
 * A block on its way to a neighbour, who may keep it. Its guard owns it from now on: the block
 * returns to its pool when that is cleared, here if the neighbour has only copied it, and otherwise
 * by whoever keeps it last.
 */
public final class Gift extends MemoryOwner {
  private final Block block;
  private final Place place;
  private final long guard;
  private final PoolBudget.Use use;

  Gift(Block block, Place place, long guard) {
    super(MemoryKind.HOST);
    this.block = block;
    this.place = place;
    this.guard = guard;
    this.use = block.use();
    place.isGift = true;
  }

  /** Makes a gift of a block that has one reference, or leaves it as it is and returns null. */
  public static @Nullable Gift of(Block block) {
    return block.home.giveAway(block);
  }

  public Place place() {
    return place;
  }

  @Override
  protected void free() {
    block.home.pool().stopCounting(block.capacity(), use);
    try {
      var _ = Guard.replace(guard, place.seal, 0);
    } finally {
      Reference.reachabilityFence(block);
    }
  }

  @Override
  protected boolean freesQuickly() {
    return true;
  }
}
