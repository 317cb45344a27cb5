package dev.ucxjava;

import dev.ucxjava.internal.worker.RegionCore;
import dev.ucxjava.internal.worker.progress.CloseFutures;
import java.lang.foreign.MemorySegment;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/**
 * Memory that the peers of one worker read and write with none of your code running here. All
 * methods are for any thread. It is closed with its worker at the latest.
 */
public final class Region implements AutoCloseable {
  private final RegionCore core;

  Region(RegionCore core) {
    this.core = core;
  }

  /**
   * The memory. Peers write to it as other threads would: read it after a message of theirs that
   * followed a flush, or with a volatile {@code VarHandle}. An allocated or mapped region's segment
   * travels without a copy, and is closed with the region.
   */
  public MemorySegment segment() {
    return core.segment();
  }

  /**
   * The key for peers. It is read-only if the memory is.
   *
   * @throws IllegalStateException if the region is closed
   */
  public RemoteKey key() {
    return new RemoteKey(core.takeKey());
  }

  /**
   * Ends Java's access to an allocated or mapped region now, and starts to take it from the peers.
   *
   * <p>On the managed wire the future ends once each has finished what it had started, and let go.
   * It fails with a {@link CloseTimeoutException} if one takes longer than the close timeout. The
   * memory stays mapped for as long as such a peer, or one that was cut off, may reach it.
   *
   * <p>On the plain wire nobody can be asked, so once the key was taken the memory stays mapped
   * until the worker closes; but see {@link #closeUnchecked()}.
   *
   * @return {@link #closed()}
   * @throws IllegalStateException with nothing closed, if a channel or a native call is using the
   *     segment, as for an arena
   */
  public CompletableFuture<@Nullable Void> closeAsync() {
    return core.closeAsync(true);
  }

  /** Ends when the region has been closed, by {@link #closeAsync()} or with its worker. */
  public CompletableFuture<@Nullable Void> closed() {
    return core.closed();
  }

  /** As {@link #closeAsync()}, and waits. It does not throw if a peer fails to let go. */
  @Override
  public void close() {
    CloseFutures.awaitQuietly(closeAsync());
  }

  /**
   * On the plain wire, unmaps the memory without waiting for the worker to close. The caller
   * promises that no peer uses the key any more; one that does can corrupt or crash this JVM. On
   * the managed wire it is the same as {@link #close()}.
   */
  public void closeUnchecked() {
    CloseFutures.awaitQuietly(core.closeAsync(false));
  }

  @Override
  public String toString() {
    return core.toString();
  }
}
