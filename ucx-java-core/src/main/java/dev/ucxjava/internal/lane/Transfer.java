package dev.ucxjava.internal.lane;

import dev.ucxjava.UcxException;
import dev.ucxjava.internal.memory.MemoryOwner;
import dev.ucxjava.internal.memory.RangeTable;
import org.jspecify.annotations.Nullable;

/** Work that a lane may finish after the call that gives it, and the memory that it uses. */
public abstract class Transfer {
  /** The ranges that a column of a table gives. */
  public record Spans(RangeTable table, RangeTable.Column column) {}

  /** Where its bytes lie, counted from its address, if a lane has cut them out of a list. */
  public @Nullable Spans spans;

  /** The lane's note of the word that tells a neighbour that the bytes stand, or 0. */
  public long guard;

  /** What keeps the bytes valid, or null if they are the subclass's own. */
  protected @Nullable MemoryOwner memory;

  protected long address;
  protected long size;

  public final @Nullable MemoryOwner memory() {
    return memory;
  }

  public final long address() {
    return address;
  }

  public final long size() {
    return size;
  }

  public final boolean isOnDevice() {
    return memory != null && memory.kind().isOnDevice();
  }

  /** The lane has let go of a transfer that it had called pending. */
  public abstract void completed(int status);

  /** Called at each tick while UCX has it and it is awaited. */
  public void tick() {}

  /** Whether its result still matters to anybody. */
  public boolean isAwaited() {
    return false;
  }

  /** Fails it although the lane has not let go. {@link #completed} follows when it does. */
  public void abandon(UcxException failure) {}
}
