package dev.ucxjava.internal.os;

import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_LONG;

import java.lang.foreign.Arena;
import java.lang.foreign.FunctionDescriptor;
import java.lang.foreign.Linker;
import java.lang.foreign.MemorySegment;
import java.lang.invoke.MethodHandle;
import java.util.Locale;

/**
 * The functions of libc that the generated bindings cannot serve, as they lose {@code errno}. Each
 * takes at most six words and may be given more, so one linkage serves them all.
 */
@SuppressWarnings("ImmutableEnumChecker") // a function's address never changes
enum SystemCall {
  SOCKET,
  BIND,
  LISTEN,
  ACCEPT4,
  CONNECT,
  SEND,
  RECV,
  SHUTDOWN,
  CLOSE,
  SETSOCKOPT,
  GETSOCKNAME,
  EPOLL_CREATE1,
  EPOLL_CTL,
  EPOLL_WAIT,
  EVENTFD,
  PIPE2,
  POLL,
  GETRLIMIT,
  READ,
  WRITE,
  SHMGET,
  SHMAT,
  SHMDT,
  SHMCTL,
  KILL,
  PROCESS_VM_READV;

  private static final MethodHandle CALL =
      Linker.nativeLinker()
          .downcallHandle(
              FunctionDescriptor.of(
                  JAVA_LONG, JAVA_LONG, JAVA_LONG, JAVA_LONG, JAVA_LONG, JAVA_LONG, JAVA_LONG),
              Linker.Option.captureCallState("errno"));

  private static final ThreadLocal<MemorySegment> ERRNO =
      ThreadLocal.withInitial(() -> Arena.ofAuto().allocate(Linker.Option.captureStateLayout()));

  private final MemorySegment function =
      Linker.nativeLinker().defaultLookup().findOrThrow(name().toLowerCase(Locale.ROOT));

  /** Calls any function that takes words. Those after the sixth are undefined. */
  static void callWithZeros(MemorySegment function) {
    var _ = invoke(function, ERRNO.get(), 0, 0, 0, 0, 0);
  }

  int call(long first) {
    return call(first, 0, 0, 0, 0);
  }

  int call(long first, long second, long third) {
    return call(first, second, third, 0, 0);
  }

  /** Returns the result, which must fit an int, or {@code -errno}. */
  int call(long first, long second, long third, long fourth, long fifth) {
    MemorySegment errno = ERRNO.get();
    int result = (int) invoke(function, errno, first, second, third, fourth, fifth);
    return result < 0 ? -errno.get(JAVA_INT, 0) : result;
  }

  /** For a function that returns a pointer, or -1. Returns that or {@code -errno}. */
  long callForAddress(long first, long second, long third) {
    MemorySegment errno = ERRNO.get();
    long result = invoke(function, errno, first, second, third, 0, 0);
    return result == -1 ? -errno.get(JAVA_INT, 0) : result;
  }

  private static long invoke(
      MemorySegment function,
      MemorySegment errno,
      long first,
      long second,
      long third,
      long fourth,
      long fifth) {
    try {
      return (long) CALL.invokeExact(function, errno, first, second, third, fourth, fifth, 0L);
    } catch (Throwable e) {
      throw Linkage.unchecked(e);
    }
  }
}
