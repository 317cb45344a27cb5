package dev.ucxjava.internal.lane;

import org.jspecify.annotations.Nullable;

/** The short sends that wait in a lane for the next step, because they come faster than they go. */
public interface Gathering {
  /** What stands for the sends that have been added, if there are any. */
  @Nullable Transfer batch();

  /** Takes what will stand for the sends that are added next. Returns a {@link LaneStatus}. */
  int beginBatch(Transfer batch);

  /** Adds a short tag message to the {@link #batch()}. */
  void addTagged(long tag, long address, long size);
}
