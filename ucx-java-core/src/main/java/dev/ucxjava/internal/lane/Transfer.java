package dev.ucxjava.internal.lane;

import dev.ucxjava.UcxException;
import dev.ucxjava.internal.memory.MemoryOwner;
import org.jspecify.annotations.Nullable;

/** Work that a lane may finish after the call that gives it, and the memory that it uses. */
public abstract class Transfer {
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

  /** Called at each tick while it is pending, with whether it was seen to move since the last. */
  public abstract void tick(boolean advanced);

  /** Whether its result still matters to anybody. */
  public abstract boolean isAwaited();

  /** Fails it although the lane has not let go. {@link #completed} follows when it does. */
  public abstract void abandon(UcxException failure);
}
