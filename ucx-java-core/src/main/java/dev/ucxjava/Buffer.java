package dev.ucxjava;

import dev.ucxjava.internal.memory.Block;
import dev.ucxjava.internal.memory.MemoryOwner;
import dev.ucxjava.internal.memory.Parcel;
import java.lang.foreign.MemorySegment;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import org.jspecify.annotations.Nullable;

/**
 * Memory that travels without a copy, from the context's pool or borrowed. It may be closed while
 * operations still use it, from any thread. A buffer that is never closed stays out of the pool,
 * unless it was received and then lost before its {@link #segment()} was asked for.
 */
public final class Buffer implements AutoCloseable {
  private static final VarHandle OWNER = ownerHandle();

  private final MemorySegment segment;
  private @Nullable MemoryOwner owner;
  private @Nullable Parcel parcel;

  Buffer(MemorySegment segment, MemoryOwner owner) {
    this.segment = segment;
    this.owner = owner;
  }

  static Buffer pooled(Block block, long size) {
    return new Buffer(block.segment(size), block);
  }

  static Buffer received(Block block, long size) {
    Buffer buffer = pooled(block, size);
    buffer.parcel = Parcel.of(buffer, block);
    return buffer;
  }

  /**
   * The memory. A pooled buffer's segment that is kept past {@link #close()} shows other messages'
   * bytes, but never crashes.
   *
   * @throws IllegalStateException if the buffer is closed
   */
  public MemorySegment segment() {
    if (owner == null) {
      throw new IllegalStateException("the buffer is closed");
    }
    open();
    return segment;
  }

  /**
   * A second handle to the same memory, which is closed by itself.
   *
   * @throws IllegalStateException if the buffer is closed
   */
  public Buffer retain() {
    MemoryOwner shared = (MemoryOwner) OWNER.getVolatile(this);
    if (shared != null && shared.tryAddHandle()) {
      // After a close in between, the memory could be somebody else's.
      if (OWNER.getVolatile(this) != null) {
        return new Buffer(segment, shared);
      }
      shared.closeHandle();
    }
    throw new IllegalStateException("the buffer is closed");
  }

  /**
   * Gives the memory back once its last handle is closed and its last operation has ended. Closing
   * again does nothing.
   */
  @Override
  public void close() {
    MemoryOwner closing = (MemoryOwner) OWNER.getAndSet(this, null);
    if (closing != null) {
      open();
      closing.closeHandle();
    }
  }

  /** Closes it, and leaves its handle to the caller. */
  MemoryOwner surrender() {
    MemoryOwner handle = (MemoryOwner) OWNER.getAndSet(this, null);
    if (handle == null) {
      throw new IllegalStateException("the buffer is closed");
    }
    open();
    return handle;
  }

  /** From now on only a close gives the memory back. */
  private void open() {
    if (parcel != null) {
      parcel.open(this);
    }
  }

  @Override
  public String toString() {
    return "Buffer[" + segment.byteSize() + " bytes" + (owner == null ? ", closed]" : "]");
  }

  private static VarHandle ownerHandle() {
    try {
      return MethodHandles.lookup().findVarHandle(Buffer.class, "owner", MemoryOwner.class);
    } catch (ReflectiveOperationException e) {
      throw new LinkageError("owner", e);
    }
  }
}
