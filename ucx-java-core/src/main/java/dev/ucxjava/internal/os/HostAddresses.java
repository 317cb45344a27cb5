package dev.ucxjava.internal.os;

import static java.lang.foreign.ValueLayout.JAVA_INT;

import dev.ucxjava.internal.bindings.libc.Libc;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.nio.file.Files;
import java.nio.file.Path;

/**
 * Tells memory that the processor can read from a device's. UCX answers that only for memory that
 * it could register, so the kernel is asked to copy a byte into a pipe.
 */
public final class HostAddresses {
  // From Linux's fcntl.h.
  private static final int CLOSE_ON_EXEC = 0x80000;

  private static final MemorySegment ENDS = Arena.global().allocate(JAVA_INT, 2);
  private static final MemorySegment DRAIN = Arena.global().allocate(1);
  private static volatile boolean open;

  private HostAddresses() {}

  /** Whether this host has a device whose memory a pointer could be to. */
  public static boolean mayHaveGpu() {
    return Files.exists(Path.of("/dev/nvidiactl")) || Files.exists(Path.of("/dev/kfd"));
  }

  /** False, too, while the process has no descriptors left for the pipe. */
  public static boolean isReadable(long address) {
    if (!(open || openPipe())
        || Libc.write(ENDS.getAtIndex(JAVA_INT, 1), MemorySegment.ofAddress(address), 1) != 1) {
      return false;
    }
    // Each caller takes out one byte after it has put one in, so none ever waits.
    Libc.read(ENDS.getAtIndex(JAVA_INT, 0), DRAIN, 1);
    return true;
  }

  private static synchronized boolean openPipe() {
    open = open || SystemCall.PIPE2.call(ENDS.address(), CLOSE_ON_EXEC, 0) == 0;
    return open;
  }
}
