package dev.ucxjava.internal.os;

import static java.lang.foreign.ValueLayout.JAVA_INT;

import dev.ucxjava.internal.bindings.libc.Libc;
import dev.ucxjava.internal.bindings.libc.sockaddr_storage;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.net.InetSocketAddress;
import java.util.ArrayList;
import java.util.List;
import java.util.OptionalInt;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** Finds a listener's sockets, which UCX does not give away, among this process's descriptors. */
public final class ListeningSockets {
  private ListeningSockets() {}

  public static OptionalInt boundTo(InetSocketAddress address) {
    return descriptors()
        .filter(socket -> listens(socket) && address.equals(localAddress(socket)))
        .findFirst();
  }

  public static List<Integer> acceptedBy(InetSocketAddress listener) {
    return new ArrayList<>(
        descriptors().filter(socket -> wasAcceptedBy(listener, socket)).boxed().toList());
  }

  public static boolean wasAcceptedBy(InetSocketAddress listener, int socket) {
    InetSocketAddress local = localAddress(socket);
    return local != null
        && local.getPort() == listener.getPort()
        && (listener.getAddress().isAnyLocalAddress() || local.equals(listener))
        && !listens(socket);
  }

  private static IntStream descriptors() {
    return ProcFiles.numbered(ProcFiles.SELF.resolve("fd")).stream()
        .mapToInt(link -> Integer.parseInt(link.getFileName().toString()));
  }

  private static boolean listens(int socket) {
    try (Arena arena = Arena.ofConfined()) {
      MemorySegment value = arena.allocate(JAVA_INT);
      MemorySegment size = arena.allocateFrom(JAVA_INT, Integer.BYTES);
      return Libc.getsockopt(socket, Libc.SOL_SOCKET(), Libc.SO_ACCEPTCONN(), value, size) == 0
          && value.get(JAVA_INT, 0) != 0;
    }
  }

  private static @Nullable InetSocketAddress localAddress(int socket) {
    try (Arena arena = Arena.ofConfined()) {
      MemorySegment value = sockaddr_storage.allocate(arena);
      MemorySegment size = arena.allocateFrom(JAVA_INT, (int) value.byteSize());
      int family =
          Libc.getsockname(socket, value, size) == 0 ? sockaddr_storage.ss_family(value) : 0;
      return family == Libc.AF_INET() || family == Libc.AF_INET6()
          ? SocketAddresses.read(value)
          : null;
    }
  }
}
