package dev.ucxjava.internal.memory;

import static java.lang.foreign.ValueLayout.JAVA_LONG;

import dev.ucxjava.internal.os.NativeMemory;
import dev.ucxjava.internal.os.OtherProcess;
import java.lang.invoke.VarHandle;
import java.util.concurrent.ThreadLocalRandom;

/**
 * A word of shared memory that tells a neighbour whether a send's bytes still stand. While they do
 * it holds the send's seal, a random positive number that ends in the sender's process id. A
 * neighbour that keeps a handed-over block puts its negated process id there, and 0 means that
 * nobody needs the memory.
 */
public final class Guard {
  private static final long CACHE_LINE = 64;
  private static final int PID_BITS = 22;
  private static final VarHandle WORD = JAVA_LONG.varHandle();

  private static long[] free = new long[0];
  private static int freeCount;

  private Guard() {}

  /** The address of a free one, or 0 if there is no shared memory. */
  public static synchronized long take() {
    if (freeCount == 0) {
      long page = SharedPages.allocate(SharedPages.PAGE);
      if (page == 0) {
        return 0;
      }
      free = new long[free.length + (int) (SharedPages.PAGE / CACHE_LINE)];
      for (long offset = 0; offset < SharedPages.PAGE; offset += CACHE_LINE) {
        free[freeCount++] = page + offset;
      }
    }
    return free[--freeCount];
  }

  /** Clears it before anything that follows, such as a change to the send's bytes. */
  public static synchronized void giveBack(long guard) {
    set(guard, 0);
    free[freeCount++] = guard;
  }

  public static long newSeal() {
    long random = ThreadLocalRandom.current().nextLong(1, Long.MAX_VALUE >> PID_BITS);
    return (random << PID_BITS) | OtherProcess.OWN_ID;
  }

  /** The process that has to clear a guard which holds that word. */
  static long holderOf(long word) {
    return word < 0 ? -word : word & ((1L << PID_BITS) - 1);
  }

  /** Reads it after all earlier reads, such as those of the bytes. */
  public static long get(long guard) {
    VarHandle.acquireFence();
    return (long) WORD.getVolatile(NativeMemory.ALL, guard);
  }

  public static void set(long guard, long value) {
    WORD.setVolatile(NativeMemory.ALL, guard, value);
  }

  static boolean replace(long guard, long expected, long value) {
    return WORD.compareAndSet(NativeMemory.ALL, guard, expected, value);
  }
}
