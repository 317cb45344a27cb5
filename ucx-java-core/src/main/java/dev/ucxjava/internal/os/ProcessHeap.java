package dev.ucxjava.internal.os;

import static java.lang.foreign.ValueLayout.JAVA_LONG;

import java.lang.foreign.Arena;
import java.lang.foreign.FunctionDescriptor;
import java.lang.foreign.Linker;
import java.lang.foreign.MemorySegment;
import java.lang.invoke.MethodHandle;

/**
 * The allocator that the process uses, which {@code LD_PRELOAD} may have replaced. The JDK's lookup
 * always gives glibc's own, whose {@code free} aborts on what libc or UCX got from another.
 */
final class ProcessHeap {
  /** Each function takes at most three words and may be given more, so one linkage serves all. */
  private static final MethodHandle CALL =
      Linker.nativeLinker()
          .downcallHandle(FunctionDescriptor.of(JAVA_LONG, JAVA_LONG, JAVA_LONG, JAVA_LONG));

  // From dlfcn.h: search as the dynamic linker does.
  private static final long RTLD_DEFAULT = 0;

  private static final MemorySegment MALLOC = find("malloc");
  private static final MemorySegment CALLOC = find("calloc");
  private static final MemorySegment POSIX_MEMALIGN = find("posix_memalign");
  private static final MemorySegment FREE = find("free");

  private ProcessHeap() {}

  /** Returns 0 if there is no memory, as the next two do. */
  static long allocate(long size) {
    return call(MALLOC, size, 0, 0);
  }

  static long allocateZeroed(long size) {
    return call(CALLOC, 1, size, 0);
  }

  static long allocateAligned(long size, long alignment) {
    try (Arena arena = Arena.ofConfined()) {
      MemorySegment out = arena.allocate(JAVA_LONG);
      int error = (int) call(POSIX_MEMALIGN, out.address(), alignment, Math.max(1, size));
      return error == 0 ? out.get(JAVA_LONG, 0) : 0;
    }
  }

  static void free(long address) {
    call(FREE, address, 0, 0);
  }

  private static MemorySegment find(String function) {
    MemorySegment dlsym = Linker.nativeLinker().defaultLookup().findOrThrow("dlsym");
    try (Arena arena = Arena.ofConfined()) {
      return MemorySegment.ofAddress(
          call(dlsym, RTLD_DEFAULT, arena.allocateFrom(function).address(), 0));
    }
  }

  private static long call(MemorySegment function, long first, long second, long third) {
    try {
      return (long) CALL.invokeExact(function, first, second, third);
    } catch (Throwable e) {
      throw Linkage.unchecked(e);
    }
  }
}
