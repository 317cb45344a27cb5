package dev.ucxjava.internal.memory;

import java.lang.foreign.MemorySegment;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.util.Iterator;
import java.util.concurrent.Executor;

/**
 * Memory that stays valid while anyone holds a reference to it: its creator, and each operation
 * that has given its address to UCX.
 */
public abstract class MemoryOwner {
  private static final VarHandle REFERENCES = referencesHandle();

  private final MemoryKind kind;

  private volatile int references = 1;

  /** Starts with one reference, the creator's. */
  protected MemoryOwner(MemoryKind kind) {
    this.kind = kind;
  }

  public final MemoryKind kind() {
    return kind;
  }

  public Origin origin() {
    return Origin.OWN;
  }

  /** Adds a reference, unless the last one is gone. */
  public final boolean tryRetain() {
    for (int count = references; count > 0; count = references) {
      if (REFERENCES.compareAndSet(this, count, count + 1)) {
        return true;
      }
    }
    return false;
  }

  /** Drops a reference; the last one frees the memory on this thread. */
  public final void release() {
    if (dropReference()) {
      free();
    }
  }

  /** As {@link #release()}, for a caller that holds a lock: slow freeing goes to {@code later}. */
  public final void release(Executor later) {
    if (dropReference()) {
      free(later);
    }
  }

  /** Releases what a failure has left. What lenders' callbacks throw is added to that failure. */
  static void releaseAfter(Throwable failure, Iterator<MemoryOwner> rest, Executor later) {
    while (rest.hasNext()) {
      try {
        rest.next().release(later);
      } catch (RuntimeException | Error e) {
        if (!e.equals(failure)) {
          failure.addSuppressed(e);
        }
      }
    }
  }

  /** The address to give UCX for a segment that this owner was pinned for. */
  public long addressOf(MemorySegment segment, long offset) {
    return segment.address() + offset;
  }

  /** The count to give UCX for so many bytes. */
  public long count(long length) {
    return length;
  }

  /** The pooled memory that it holds only to stand in for the data. */
  public long copiedBytes(MemorySegment data) {
    return 0;
  }

  /** How much of the pool it keeps in use. */
  public long pooledBytes() {
    return 0;
  }

  /** Adds a reference for a further handle of the user's, unless the last is gone. */
  public boolean tryAddHandle() {
    return tryRetain();
  }

  /** Drops the reference of one of the user's handles. */
  public void closeHandle() {
    release();
  }

  /** Whether memory that an operation's own segment does not stand for has been closed. */
  public boolean isClosed() {
    return false;
  }

  /** Runs once, after the last reference is dropped, and never under a worker's lock. */
  protected abstract void free();

  void free(Executor later) {
    if (freesQuickly()) {
      free();
    } else {
      later.execute(this::free);
    }
  }

  /** Whether {@link #free()} may run under a lock after all. */
  protected boolean freesQuickly() {
    return false;
  }

  /** Drops the last reference without freeing anything, and returns false if there are others. */
  final boolean tryDropOnlyReference() {
    return REFERENCES.compareAndSet(this, 1, 0);
  }

  /** Gives freed memory a new creator. */
  final void revive() {
    REFERENCES.setRelease(this, 1);
  }

  private boolean dropReference() {
    return (int) REFERENCES.getAndAdd(this, -1) == 1;
  }

  private static VarHandle referencesHandle() {
    try {
      return MethodHandles.lookup().findVarHandle(MemoryOwner.class, "references", int.class);
    } catch (ReflectiveOperationException e) {
      throw new LinkageError("references", e);
    }
  }
}
