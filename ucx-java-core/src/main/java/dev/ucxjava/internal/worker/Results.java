package dev.ucxjava.internal.worker;

import dev.ucxjava.internal.memory.Block;
import java.lang.foreign.MemorySegment;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** How the results of receives become the types that users see, which this package cannot make. */
public final class Results {
  /** Of a message that went into the caller's memory. */
  public interface Described<T extends @Nullable Object> {
    T of(long tag, long size, @Nullable EndpointCore sender);
  }

  /** Of one that went into the pool. It takes over the reference to the block. */
  public interface Pooled<T> {
    T of(Block block, long size);
  }

  /** Of one that has not been fetched. */
  public interface Claimed<T> {
    T of(HeldMessage message, long tag, @Nullable EndpointCore sender);
  }

  /** Of a list of frames. It takes over the references to the blocks. */
  public interface Framed<T> {
    T of(HeldFrames list, List<MemorySegment> segments, List<Block> pooled);
  }

  private Results() {}
}
