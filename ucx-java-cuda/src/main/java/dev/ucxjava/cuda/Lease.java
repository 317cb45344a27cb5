package dev.ucxjava.cuda;

import dev.ucxjava.internal.memory.MemoryKind;
import dev.ucxjava.internal.memory.MemoryOwner;
import dev.ucxjava.internal.memory.MemoryOwners;
import java.lang.foreign.MemorySegment;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** A hold on a segment's memory for one CUDA operation, whatever becomes of its arena. */
final class Lease implements AutoCloseable {
  private final MemorySegment segment;
  private final @Nullable MemoryOwner owner;

  private Lease(MemorySegment segment, @Nullable MemoryOwner owner) {
    this.segment = segment;
    this.owner = owner;
  }

  /** For a blocking call, which may also take a segment that the library does not own. */
  static Lease duringCall(MemorySegment segment) {
    MemoryOwner owner = MemoryOwners.pin(segment, 0, segment.byteSize());
    if (owner != null && owner.kind() == MemoryKind.SCATTERED) {
      owner.release();
      throw new IllegalArgumentException("CUDA takes one segment at a time, not a list of them");
    }
    return new Lease(segment, owner);
  }

  /** For work that outlasts the call, which only the library's own memory is safe for. */
  static Lease beyondCall(MemorySegment segment) {
    Lease lease = duringCall(segment);
    if (!lease.isOwned()) {
      throw new IllegalArgumentException(
          "A stream cannot keep this segment alive. Allocate it from a CudaArena (pinned, for host"
              + " memory), borrow it, or use the blocking CudaDevice.copy");
    }
    return lease;
  }

  static void checkWritable(MemorySegment target) {
    if (target.isReadOnly()) {
      throw new IllegalArgumentException("The target is read-only");
    }
  }

  static void checkCopy(MemorySegment source, MemorySegment target) {
    checkWritable(target);
    if (target.byteSize() < source.byteSize()) {
      throw new IllegalArgumentException(
          "Cannot copy %d bytes into %d".formatted(source.byteSize(), target.byteSize()));
    }
    if (source.asOverlappingSlice(target.asSlice(0, source.byteSize())).isPresent()) {
      throw new IllegalArgumentException("The source and the target overlap");
    }
  }

  /** The memory as an argument for CUDA. The linker would refuse a guarded segment itself. */
  MemorySegment pointer() {
    return MemorySegment.ofAddress(segment.address());
  }

  /** Returns a second hold, which is closed on its own. */
  Lease share() {
    if (owner != null && !owner.tryRetain()) {
      throw new IllegalStateException("The lease has ended");
    }
    return new Lease(segment, owner);
  }

  /**
   * Starts an operation whose caller may have closed the arena since. The memory is given a second
   * scope for the length of the call, during which the operation takes its own hold.
   */
  <T> T withLiveSegment(Function<MemorySegment, T> operation) {
    OwnedWindow window = OwnedWindow.open(kind(), false, share()::close);
    try {
      return operation.apply(window.segment(segment.address(), segment.byteSize()));
    } finally {
      window.close();
    }
  }

  boolean isOwned() {
    return owner != null;
  }

  boolean isOnDevice() {
    // A loan through the context may be a raw device pointer.
    MemoryKind kind = kind() == MemoryKind.UNKNOWN ? Pointer.at(segment.address()).kind() : kind();
    return kind.isOnDevice();
  }

  private MemoryKind kind() {
    return owner == null ? MemoryKind.HOST : owner.kind();
  }

  @Override
  public void close() {
    if (owner != null) {
      owner.release();
    }
  }
}
