package dev.ucxjava.internal.os;

/** What one process can learn of another on its host, and in its PID namespace. */
public final class OtherProcess {
  public static final long OWN_ID = ProcessHandle.current().pid();

  /** How many bytes of scratch memory {@link #read} needs. */
  public static final long SCRATCH_SIZE = 9 * Long.BYTES;

  private static final int NO_SUCH_PROCESS = -3;

  private OtherProcess() {}

  /** False while its number is in use, even by a later process. */
  public static boolean isGone(long pid) {
    return SystemCall.KILL.call(pid, 0, 0) == NO_SUCH_PROCESS;
  }

  /**
   * Copies bytes of that process, at most 1 GiB, and after them reads one word of it. Returns the
   * word, or 0 if the kernel has refused any part.
   */
  public static long read(long pid, long from, long to, long size, long word, long scratch) {
    long theirs = scratch + 4 * Long.BYTES;
    long result = theirs + 4 * Long.BYTES;
    putVectors(scratch, to, size, result);
    putVectors(theirs, from, size, word);
    int copied = SystemCall.PROCESS_VM_READV.call(pid, scratch, 2, theirs, 2);
    return copied == size + Long.BYTES ? NativeMemory.getLong(result) : 0;
  }

  private static void putVectors(long at, long bytes, long size, long word) {
    NativeMemory.putLong(at, bytes);
    NativeMemory.putLong(at + Long.BYTES, size);
    NativeMemory.putLong(at + 2 * Long.BYTES, word);
    NativeMemory.putLong(at + 3 * Long.BYTES, Long.BYTES);
  }
}
