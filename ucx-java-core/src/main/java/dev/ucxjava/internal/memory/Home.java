package dev.ucxjava.internal.memory;

import org.jspecify.annotations.Nullable;

/** Where a block's pages belong. */
sealed interface Home permits Slab, KeptGift {
  /** The pool whose limit it counts against. */
  BufferPool pool();

  /** The block's last reference has gone. */
  void takeBack(Block block);

  /** As {@link Gift#of}. */
  @Nullable Gift giveAway(Block block);
}
