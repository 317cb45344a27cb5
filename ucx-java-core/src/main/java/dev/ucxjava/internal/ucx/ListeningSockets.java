package dev.ucxjava.internal.ucx;

import static java.lang.foreign.ValueLayout.JAVA_INT;

import dev.ucxjava.internal.bindings.libc.Libc;
import dev.ucxjava.internal.bindings.libc.sockaddr_storage;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.net.InetSocketAddress;
import java.nio.file.Path;
import java.util.OptionalInt;

/** Finds a listener's socket, which UCX does not give away, among this process's descriptors. */
final class ListeningSockets {
  private ListeningSockets() {}

  static OptionalInt boundTo(InetSocketAddress address) {
    try (Arena arena = Arena.ofConfined()) {
      MemorySegment value = sockaddr_storage.allocate(arena);
      MemorySegment size = arena.allocate(JAVA_INT);
      for (Path link : ProcFiles.numbered(ProcFiles.SELF.resolve("fd"))) {
        int descriptor = Integer.parseInt(link.getFileName().toString());
        if (listens(descriptor, value, size) && isBoundTo(address, descriptor, value, size)) {
          return OptionalInt.of(descriptor);
        }
      }
      return OptionalInt.empty();
    }
  }

  private static boolean listens(int descriptor, MemorySegment value, MemorySegment size) {
    size.set(JAVA_INT, 0, Integer.BYTES);
    return Libc.getsockopt(descriptor, Libc.SOL_SOCKET(), Libc.SO_ACCEPTCONN(), value, size) == 0
        && value.get(JAVA_INT, 0) != 0;
  }

  private static boolean isBoundTo(
      InetSocketAddress address, int descriptor, MemorySegment value, MemorySegment size) {
    size.set(JAVA_INT, 0, (int) value.byteSize());
    if (Libc.getsockname(descriptor, value, size) != 0) {
      return false;
    }
    int family = sockaddr_storage.ss_family(value);
    return (family == Libc.AF_INET() || family == Libc.AF_INET6())
        && SocketAddresses.read(value).equals(address);
  }
}
