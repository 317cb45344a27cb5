package dev.ucxjava.internal.ucx.quirks;

import static java.lang.foreign.ValueLayout.ADDRESS;
import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_LONG;

import dev.ucxjava.internal.bindings.libc.Libc;
import dev.ucxjava.internal.os.Linkage;
import dev.ucxjava.internal.os.ListeningSockets;
import java.lang.foreign.Arena;
import java.lang.foreign.FunctionDescriptor;
import java.lang.foreign.MemorySegment;
import java.lang.invoke.MethodHandle;
import java.net.InetSocketAddress;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;

/**
 * The sockets that a listener has accepted, and whose requests UCX has yet to read. One that is
 * read while the worker is being destroyed stays open, and its events write to the freed worker.
 * That is so from 1.13 to 1.22 at least.
 */
public final class UnheardClients {
  private static final long LONGEST_WAIT_NANOS = TimeUnit.SECONDS.toNanos(1);
  private static final long PAUSE_NANOS = 100_000;

  // From Linux's tcp.h and socket.h.
  private static final int IPPROTO_TCP = 6;
  private static final int TCP_INFO = 11;
  private static final int DATA_SEGMENTS_IN = 152;
  private static final int DATA_SEGMENTS_OUT = 156;
  private static final int INFO_SIZE = 160;
  private static final int SHUT_RD = 0;
  private static final int PEEK_WITHOUT_WAITING = 0x42;

  private static final MethodHandle DUPLICATE =
      Linkage.libc("dup", FunctionDescriptor.of(JAVA_INT, JAVA_INT));
  private static final MethodHandle SHUT_DOWN =
      Linkage.libc("shutdown", FunctionDescriptor.of(JAVA_INT, JAVA_INT, JAVA_INT));
  private static final MethodHandle RECEIVE =
      Linkage.libc(
          "recv", FunctionDescriptor.of(JAVA_LONG, JAVA_INT, ADDRESS, JAVA_LONG, JAVA_INT));

  private UnheardClients() {}

  /**
   * Waits until UCX's thread has read the request or the end of each, and brings that end about for
   * those that have sent nothing. The listener must still hold its port, and accept no more.
   */
  public static void settle(InetSocketAddress listener) {
    long deadline = System.nanoTime() + LONGEST_WAIT_NANOS;
    List<Integer> unheard = ListeningSockets.acceptedBy(listener);
    while (!unheard.isEmpty() && System.nanoTime() - deadline < 0) {
      unheard.removeIf(descriptor -> !hurry(listener, descriptor));
      LockSupport.parkNanos(unheard.isEmpty() ? 0 : PAUSE_NANOS);
    }
  }

  /** Returns whether it is still unheard. Works on a copy, as UCX may close it at any time. */
  private static boolean hurry(InetSocketAddress listener, int descriptor) {
    try (Arena arena = Arena.ofConfined()) {
      int socket = (int) DUPLICATE.invokeExact(descriptor);
      try {
        MemorySegment info = arena.allocate(INFO_SIZE, Long.BYTES);
        MemorySegment size = arena.allocateFrom(JAVA_INT, INFO_SIZE);
        if (!ListeningSockets.wasAcceptedBy(listener, socket)
            || Libc.getsockopt(socket, IPPROTO_TCP, TCP_INFO, info, size) != 0
            || size.get(JAVA_INT, 0) < INFO_SIZE
            || info.get(JAVA_INT, DATA_SEGMENTS_OUT) != 0) {
          return false;
        }
        if (info.get(JAVA_INT, DATA_SEGMENTS_IN) == 0) {
          var _ = (int) SHUT_DOWN.invokeExact(socket, SHUT_RD);
          return true;
        }
        return (long) RECEIVE.invokeExact(socket, info, 1L, PEEK_WITHOUT_WAITING) > 0;
      } finally {
        Libc.close(socket);
      }
    } catch (Throwable e) {
      throw Linkage.unchecked(e);
    }
  }
}
