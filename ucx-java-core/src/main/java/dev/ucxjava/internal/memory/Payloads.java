package dev.ucxjava.internal.memory;

import dev.ucxjava.UcxException;
import dev.ucxjava.internal.jfr.Flight;
import dev.ucxjava.internal.log.Log;
import dev.ucxjava.internal.os.HostAddresses;
import dev.ucxjava.internal.os.NativeMemory;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.SegmentAllocator;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.LongAdder;
import java.util.function.LongPredicate;
import org.jspecify.annotations.Nullable;

/** The memory rules: which segments UCX may use as they are, and which go through the pool. */
public final class Payloads {
  /** Up to this size a copy is cheaper than finding and retaining the memory's owner. */
  public static final int TINY = 256;

  private static final boolean HAS_GPU = HostAddresses.mayHaveGpu();
  private static final long LARGE_COPY = 1 << 20;
  private static final Thread NOBODY = new Thread(null, null, "ucx-nobody", 0, false);

  private final BufferPool pool;
  private final Set<MemoryKind> unsupported;
  private final LongPredicate isOfServedDevice;
  private final LongAdder bytesCopied = new LongAdder();
  private final AtomicBoolean largeCopyLogged = new AtomicBoolean();

  /** Rules for a UCX context that cannot move the given kinds of memory. */
  public Payloads(BufferPool pool, Set<MemoryKind> unsupported) {
    this(pool, unsupported, _ -> true);
  }

  /** As the other, for a UCX that moves device memory only at the addresses that pass the test. */
  public Payloads(BufferPool pool, Set<MemoryKind> unsupported, LongPredicate isOfServedDevice) {
    this.isOfServedDevice = isOfServedDevice;
    this.pool = pool;
    this.unsupported = unsupported;
  }

  public BufferPool pool() {
    return pool;
  }

  /** The bytes that were copied because their memory could not be kept alive or registered. */
  public long bytesCopied() {
    return bytesCopied.sum();
  }

  /**
   * Retains memory that holds the bytes: their own, or a copy. Returns null for a payload so small
   * that the sender copies it itself.
   */
  public @Nullable MemoryOwner forSending(MemorySegment data, long offset, long length) {
    if (length <= TINY && isSurelyHost(data)) {
      MemoryOwners.requireAlive(data);
      return null;
    }
    MemoryOwner owner = pin(data, offset, length);
    return owner != null || length <= TINY ? owner : copyOf(data, offset, length);
  }

  /** Retains the memory to receive into, or returns null if the message has to be copied there. */
  public @Nullable MemoryOwner forReceiving(MemorySegment into, long offset, long length) {
    if (into.isReadOnly()) {
      throw new IllegalArgumentException("cannot receive into a read-only segment");
    }
    MemoryOwner owner = pin(into, offset, length);
    if (owner == null && !isForAnyThread(into)) {
      throw confined();
    }
    return owner;
  }

  /** Refuses at once an allocator that could only give segments that would be refused later. */
  public static void requireUsable(SegmentAllocator allocator) {
    if (Objects.requireNonNull(allocator, "allocator") instanceof Arena arena) {
      if (!arena.scope().isAlive()) {
        throw new IllegalStateException("the arena to receive into is closed");
      }
      if (!MemoryOwners.isRegistered(arena.scope())
          && !NativeMemory.view(0, 0, arena).isAccessibleBy(NOBODY)) {
        throw confined();
      }
    }
  }

  public static boolean isForAnyThread(MemorySegment segment) {
    return segment.isAccessibleBy(NOBODY);
  }

  /** A block with a copy of the bytes. */
  public Block copyOf(MemorySegment data, long offset, long length) {
    Block block = pool.takeWithinLimit(length);
    try {
      block.fill(data, offset, length);
    } catch (RuntimeException e) {
      block.release();
      throw e;
    }
    countCopy(length);
    return block;
  }

  /** A block to stand in for a segment that so many bytes are to be copied to. */
  public Block standIn(long length) {
    Block block = pool.takeWithinLimit(length);
    countCopy(length);
    return block;
  }

  /** Copies a message that was received into the pool to where it belongs. */
  public void copyOut(Block received, MemorySegment into, long offset, long length) {
    try {
      received.drainTo(into, offset, length);
    } catch (IllegalStateException e) {
      throw lost(e);
    }
    countCopy(length);
  }

  /** As the other, for a part of a message, from memory that the caller goes on holding. */
  void copyOut(MemorySegment received, MemorySegment into) {
    try {
      into.copyFrom(received);
    } catch (IllegalStateException e) {
      throw lost(e);
    }
    countCopy(received.byteSize());
  }

  /** Counts bytes that were copied because their memory could not be kept alive. */
  public void countCopy(long length) {
    if (length <= TINY) {
      return;
    }
    bytesCopied.add(length);
    if (length < LARGE_COPY) {
      return;
    }
    Flight.copied(length);
    if (!largeCopyLogged.getAndSet(true)) {
      Log.info(
          "Copied a message of "
              + length
              + " bytes, as its memory could be freed or moved while UCX uses it. Memory from"
              + " Context.allocate, newArena or borrow is not copied. This is logged once.");
    }
  }

  /** Counts bytes that were copied for a reason that the caller logs. */
  public void countSilently(long length) {
    bytesCopied.add(length);
  }

  /** Retains the segment's own memory, or returns null if nothing keeps that valid. */
  public @Nullable MemoryOwner pin(MemorySegment segment, long offset, long length) {
    MemoryOwner owner = MemoryOwners.pin(segment, offset, length);
    if (owner != null && owner.kind() != MemoryKind.HOST && unsupported.contains(owner.kind())) {
      owner.release();
      throw new IllegalArgumentException(
          "this UCX context cannot move "
              + owner.kind()
              + " memory: UCX was built without CUDA, its CUDA module or the driver did not load,"
              + " or the TLS option leaves out cuda_copy");
    }
    if (owner != null
        && owner.kind() == MemoryKind.CUDA
        && length > 0
        && !isOfServedDevice.test(segment.address() + offset)) {
      owner.release();
      throw new IllegalArgumentException(
          "UCX before 1.19 serves only the first GPU that a process starts, and this memory is"
              + " another's; upgrade UCX, or run a process for each GPU");
    }
    return owner;
  }

  /** Device segments are confined to another thread, but a loan may be a raw device pointer. */
  private static boolean isSurelyHost(MemorySegment data) {
    return data.isAccessibleBy(Thread.currentThread()) && !(HAS_GPU && Loan.anyIn(data.scope()));
  }

  private static UcxException lost(IllegalStateException cause) {
    return new UcxException(
        "a message was lost, as its segment's arena was closed under it", cause);
  }

  private static IllegalArgumentException confined() {
    return new IllegalArgumentException(
        "cannot receive into a confined arena's memory, as another thread may complete the"
            + " receive; use Context.newArena(), Context.allocate(size) or Arena.ofShared()");
  }
}
