package dev.ucxjava.internal.os;

import static java.lang.foreign.ValueLayout.JAVA_INT_UNALIGNED;
import static java.lang.foreign.ValueLayout.JAVA_LONG_UNALIGNED;

import dev.ucxjava.internal.bindings.libc.Libc;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.lang.ref.Reference;

/** The C heap, by address. Nothing here is checked: the caller vouches for every address. */
public final class NativeMemory {
  /** All memory as one constant segment, so that the JIT folds its checks away. */
  public static final MemorySegment ALL = MemorySegment.NULL.reinterpret(Long.MAX_VALUE);

  private static final long HUGE_PAGE = 2 << 20;

  /** From Linux's mman-common.h. */
  private static final int MADV_REMOVE = 9;

  private NativeMemory() {}

  /** Allocates memory with unspecified contents. */
  public static long allocate(long size, long alignment) {
    boolean huge = size >= HUGE_PAGE;
    long address = ProcessHeap.allocateAligned(size, huge ? HUGE_PAGE : alignment);
    if (address == 0) {
      throw exhausted(size);
    }
    if (huge) {
      // Only a hint: it spares a large buffer 511 of every 512 page faults.
      Libc.madvise(MemorySegment.ofAddress(address), size, Libc.MADV_HUGEPAGE());
    }
    return address;
  }

  /** Allocates a small piece with unspecified contents. */
  public static long allocateUncleared(long size) {
    long address = ProcessHeap.allocate(size);
    if (address == 0) {
      throw exhausted(size);
    }
    return address;
  }

  /** Allocates zeroed memory. */
  public static long allocateZeroed(long size) {
    long address = ProcessHeap.allocateZeroed(size);
    if (address == 0) {
      throw exhausted(size);
    }
    return address;
  }

  public static void free(long address) {
    ProcessHeap.free(address);
  }

  /** Gives whole pages back to the system. They stay mapped, and read as zeros. */
  public static void dropPages(long address, long size) {
    Libc.madvise(MemorySegment.ofAddress(address), size, Libc.MADV_DONTNEED());
  }

  /** As {@link #dropPages}, for shared memory, whose pages so go from every process. */
  public static void removePages(long address, long size) {
    Libc.madvise(MemorySegment.ofAddress(address), size, MADV_REMOVE);
  }

  /** A view of the memory that is accessible while the arena is. */
  public static MemorySegment view(long address, long size, Arena arena) {
    return MemorySegment.ofAddress(address).reinterpret(size, arena, null);
  }

  /** A view whose cleanup runs once it, and every slice of it, is unreachable. */
  public static MemorySegment whileReachable(long address, long size, Runnable cleanup) {
    return MemorySegment.ofAddress(address).reinterpret(size, Arena.ofAuto(), _ -> cleanup.run());
  }

  /** A slice that can be told from others by its scope, and that keeps the whole reachable. */
  @SuppressWarnings("ReachabilityFenceUsage") // the cleanup only has to refer to the whole
  public static MemorySegment sliceWithOwnScope(MemorySegment whole, long offset, long size) {
    return whileReachable(whole.address() + offset, size, () -> Reference.reachabilityFence(whole));
  }

  public static void write(MemorySegment source, long offset, long address, long size) {
    // Even an empty copy would throw for a segment on a device.
    if (size > 0) {
      MemorySegment.copy(source, offset, ALL, address, size);
    }
  }

  public static void read(long address, MemorySegment target, long size) {
    MemorySegment.copy(ALL, address, target, 0, size);
  }

  public static void copy(long from, long to, long size) {
    MemorySegment.copy(ALL, from, ALL, to, size);
  }

  public static void putLong(long address, long value) {
    ALL.set(JAVA_LONG_UNALIGNED, address, value);
  }

  public static long getLong(long address) {
    return ALL.get(JAVA_LONG_UNALIGNED, address);
  }

  public static void putInt(long address, int value) {
    ALL.set(JAVA_INT_UNALIGNED, address, value);
  }

  public static String getString(MemorySegment pointer) {
    return ALL.getString(pointer.address());
  }

  private static OutOfMemoryError exhausted(long size) {
    return new OutOfMemoryError("cannot allocate " + size + " bytes of native memory");
  }
}
