package dev.ucxjava.internal.os;

import static java.lang.foreign.ValueLayout.JAVA_LONG;

import dev.ucxjava.UcxException;
import dev.ucxjava.UcxStatus;
import dev.ucxjava.internal.bindings.libc.pollfd;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.concurrent.atomic.AtomicInteger;

/**
 * Keeps the library from taking the process's last file descriptors. UCX opens some at times of its
 * own, and if it cannot, it aborts or closes its port for good. For any thread.
 */
public final class Descriptors {
  /** For what UCX and the JVM open for a moment. */
  private static final int RESERVE = 16;

  // From Linux's resource.h and poll.h.
  private static final int RLIMIT_NOFILE = 7;
  private static final int POLLNVAL = 0x20;

  private static final int LEAST_AT_ONCE = 32;
  private static final int MOST_AT_ONCE = 4096;
  private static final AtomicInteger PROMISED = new AtomicInteger();

  /** Descriptors that UCX may open later, and that nothing else of the library's takes. */
  public static final class Promise {
    private int count;

    private Promise(int count) {
      this.count = count;
      PROMISED.addAndGet(count);
    }

    /** Only the first call does anything. */
    public synchronized void release() {
      PROMISED.addAndGet(-count);
      count = 0;
    }
  }

  private Descriptors() {}

  /** Throws unless there is room for so many, with {@code what} as the subject of the message. */
  public static void require(String what, int count) {
    if (!areLeft(count)) {
      throw new UcxException(
          what + " failed: too few file descriptors are left; raise ulimit -n",
          UcxStatus.NO_RESOURCE);
    }
  }

  /** As {@link #require}, and sets them aside. */
  public static Promise promise(String what, int count) {
    require(what, count);
    return new Promise(count);
  }

  /** Asks which numbers are unused, as opening some on trial would take them from UCX. */
  static boolean areLeft(int count) {
    int missing = count + RESERVE + PROMISED.get();
    // The kernel gives the lowest numbers out first.
    for (int end = limit(); missing > 0 && end > 0; ) {
      int batch = Math.min(end, Math.clamp(missing, LEAST_AT_ONCE, MOST_AT_ONCE));
      end -= batch;
      missing -= unusedAmong(end, batch);
    }
    return missing <= 0;
  }

  private static int limit() {
    try (Arena arena = Arena.ofConfined()) {
      MemorySegment limits = arena.allocate(JAVA_LONG, 2);
      Errno.check(
          "asking for the limit on descriptors",
          SystemCall.GETRLIMIT.call(RLIMIT_NOFILE, limits.address(), 0));
      return Math.clamp(limits.get(JAVA_LONG, 0), 0, Integer.MAX_VALUE);
    }
  }

  private static int unusedAmong(int first, int count) {
    try (Arena arena = Arena.ofConfined()) {
      MemorySegment asked = pollfd.allocateArray(count, arena);
      for (int i = 0; i < count; i++) {
        pollfd.fd(pollfd.asSlice(asked, i), first + i);
      }
      // It can be interrupted only if none is unused.
      SystemCall.POLL.call(asked.address(), count, 0);
      int unused = 0;
      for (int i = 0; i < count; i++) {
        unused += pollfd.revents(pollfd.asSlice(asked, i)) == POLLNVAL ? 1 : 0;
      }
      return unused;
    }
  }
}
