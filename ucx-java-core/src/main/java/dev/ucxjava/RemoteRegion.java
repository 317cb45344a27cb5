package dev.ucxjava;

import dev.ucxjava.internal.remote.AtomicRequest;
import dev.ucxjava.internal.worker.RemoteRegionCore;
import dev.ucxjava.internal.worker.progress.CloseFutures;
import java.lang.foreign.MemorySegment;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/**
 * A peer's {@link Region}. All methods are for any thread, and follow the rules that {@link Worker}
 * gives for futures and {@link Endpoint} for segments.
 *
 * <p>On the managed wire the region and the segments may be any kind of memory, a GPU's included,
 * but a region on a GPU has no atomics. On the plain wire segments must be host memory: that of a
 * CUDA arena is refused, and a {@linkplain Context#borrow borrowed} one is taken on trust.
 *
 * <p>Operations take effect in any order unless a {@link #fence()} parts them. A range outside the
 * region throws {@link IndexOutOfBoundsException}, and a write with a read-only key {@link
 * UnsupportedOperationException}. Once the owner closes the region, futures fail with a {@link
 * RegionClosedException}; if too many operations are unfinished, with a {@link
 * BackPressureException}. A get or an atomic that has begun cannot be cancelled.
 *
 * <p>On the plain wire UCX 1.16 and later have atomics only without {@linkplain
 * Worker.Builder#peerFailureDetection failure detection}; with it they throw {@link
 * UnsupportedOperationException}, unless the region was allocated on this host.
 */
public final class RemoteRegion implements AutoCloseable {
  private final RemoteRegionCore core;

  RemoteRegion(RemoteRegionCore core) {
    this.core = core;
  }

  /** The region's size in bytes. */
  public long size() {
    return core.size();
  }

  /**
   * Fills the segment from that offset. Its bytes are there when the future, or a later {@link
   * #flush()}, has ended.
   *
   * @throws IllegalArgumentException if the segment is read-only or of a confined arena
   */
  public CompletableFuture<@Nullable Void> get(long offset, MemorySegment into) {
    return core.get(offset, into);
  }

  /**
   * Fills the local ranges of the segment from the remote ones, and leaves the rest of it alone.
   *
   * @throws IllegalArgumentException if ranges overlap in the segment, or as {@link #get(long,
   *     MemorySegment)}
   */
  public CompletableFuture<@Nullable Void> get(Ranges ranges, MemorySegment local) {
    return core.get(ranges.table, local);
  }

  /**
   * Writes the segment at that offset. The future ends when the segment may be used again, which
   * does not say that the bytes have arrived; a {@link #flush()} does.
   */
  public CompletableFuture<@Nullable Void> put(long offset, MemorySegment data) {
    return core.put(offset, data);
  }

  /**
   * Writes the local ranges of the segment to the remote ones. The future ends as that of {@link
   * #put(long, MemorySegment)}.
   *
   * @throws IllegalArgumentException if ranges overlap in the region
   */
  public CompletableFuture<@Nullable Void> put(Ranges ranges, MemorySegment local) {
    return core.put(ranges.table, local);
  }

  /**
   * As {@link #put(Ranges, MemorySegment)}, and sends the note as a tag message once the owner, and
   * any kernel that it then launches, can see the bytes. The notes of a region's puts go in order.
   * The future ends as that of the note's {@link Endpoint#send(long, MemorySegment) send}. If the
   * put fails, or the endpoint has begun to close, no note goes. Cancelling takes back neither.
   */
  public CompletableFuture<@Nullable Void> put(
      Ranges ranges, MemorySegment local, long tag, MemorySegment note) {
    return core.put(ranges.table, local, tag, note);
  }

  /** Atomically changes the long at an address that is a multiple of 8, and gives its old value. */
  public CompletableFuture<Long> updateLong(long offset, AtomicOperation operation, long operand) {
    Objects.requireNonNull(operation, "operation");
    return core.atomic(new AtomicRequest(offset, Long.BYTES, operation, operand, 0), Long::valueOf);
  }

  /** Atomically changes the int at an address that is a multiple of 4, and gives its old value. */
  public CompletableFuture<Integer> updateInt(long offset, AtomicOperation operation, int operand) {
    Objects.requireNonNull(operation, "operation");
    return core.atomic(
        new AtomicRequest(offset, Integer.BYTES, operation, operand, 0), old -> (int) old);
  }

  /** Atomically replaces the long if it is as expected, and gives its old value either way. */
  public CompletableFuture<Long> compareAndSwapLong(long offset, long expected, long replacement) {
    return core.atomic(
        new AtomicRequest(offset, Long.BYTES, null, expected, replacement), Long::valueOf);
  }

  /** Atomically replaces the int if it is as expected, and gives its old value either way. */
  public CompletableFuture<Integer> compareAndSwapInt(long offset, int expected, int replacement) {
    return core.atomic(
        new AtomicRequest(offset, Integer.BYTES, null, expected, replacement), old -> (int) old);
  }

  /**
   * Ends when every operation started before it has taken effect, here and at the owner. It fails
   * if one of those since the last flush did, so their own futures may be ignored.
   */
  public CompletableFuture<@Nullable Void> flush() {
    return core.flush();
  }

  /**
   * Has later operations wait until the earlier ones have taken effect. It does not block. If one
   * of those has failed, so do the later ones, until a {@link #flush()} has reported it.
   */
  public void fence() {
    core.fence();
  }

  /**
   * Ends when access has: normally if either side closed the region or the endpoint in order, and
   * otherwise with the reason.
   */
  public CompletableFuture<@Nullable Void> closed() {
    return core.closed();
  }

  /**
   * Lets what was started take effect, then lets go of the region. Returns {@link #closed()}, which
   * fails with a {@link CloseTimeoutException} if that takes longer than the close timeout.
   */
  public CompletableFuture<@Nullable Void> closeAsync() {
    return core.closeAsync();
  }

  /**
   * As {@link #closeAsync()}, and waits. It does not throw; {@link #closed()} tells how it went.
   */
  @Override
  public void close() {
    CloseFutures.awaitQuietly(closeAsync());
  }

  @Override
  public String toString() {
    return core.toString();
  }
}
