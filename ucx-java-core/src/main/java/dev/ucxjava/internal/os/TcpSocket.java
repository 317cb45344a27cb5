package dev.ucxjava.internal.os;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static java.lang.foreign.ValueLayout.JAVA_INT;

import dev.ucxjava.AddressInUseException;
import dev.ucxjava.UcxException;
import dev.ucxjava.internal.bindings.libc.Libc;
import dev.ucxjava.internal.bindings.libc.sockaddr_storage;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.net.Inet6Address;
import java.net.InetSocketAddress;
import java.nio.ByteBuffer;
import org.jspecify.annotations.Nullable;

/**
 * A TCP socket that never blocks, and that no child process inherits. For one thread at a time. A
 * method that returns an int gives an {@link Errno} for a failure.
 */
public final class TcpSocket {
  // From Linux's socket.h, in.h and tcp.h.
  private static final int NONBLOCKING_AND_PRIVATE = 0x800 | 0x80000;
  private static final int STREAM = 1;
  private static final int REUSE_ADDRESS = 2;
  private static final int TCP = 6;
  private static final int NO_DELAY = 1;
  private static final int IPV6 = 41;
  private static final int IPV6_ONLY = 26;
  private static final int NO_SIGNAL = 0x4000;
  private static final int MORE = 0x8000;
  private static final int WRITING_END = 1;

  /** The kernel lowers it to its own limit. */
  private static final int BACKLOG = 0xffff;

  /** So that every count fits the int that is returned. */
  private static final long MOST_AT_ONCE = 1 << 30;

  private int descriptor;

  /** What {@link #accept()} gives: a socket with its peer's address, or an error. */
  public record Accepted(@Nullable TcpSocket socket, @Nullable InetSocketAddress peer, int error) {}

  private TcpSocket(int descriptor) {
    this.descriptor = descriptor;
  }

  /** Listens. The IPv6 wildcard serves IPv4 too. */
  public static TcpSocket listen(InetSocketAddress address) {
    String what = "cannot listen on " + SocketAddresses.format(address);
    int result = create(address);
    if (result >= 0) {
      TcpSocket socket = new TcpSocket(result);
      socket.setOption(Libc.SOL_SOCKET(), REUSE_ADDRESS, 1);
      // The sockets that it accepts inherit this.
      socket.setOption(TCP, NO_DELAY, 1);
      socket.setOption(IPV6, IPV6_ONLY, 0);
      result = socket.callWith(SystemCall.BIND, address);
      result = result < 0 ? result : SystemCall.LISTEN.call(socket.descriptor, BACKLOG, 0);
      if (result >= 0) {
        return socket;
      }
      socket.close();
    }
    if (result == Errno.ADDRESS_IN_USE) {
      throw new AddressInUseException(what + ": the address is in use");
    }
    String hint =
        Errno.isExhaustion(result)
            ? ""
            : "; is it an address of this host, and may this user bind the port?";
    throw new UcxException(what + ": " + Errno.describe(result) + hint, Errno.statusOf(result));
  }

  /** Starts to connect. The first write that does not say {@link Errno#AGAIN} tells how it went. */
  public static TcpSocket dial(InetSocketAddress address, @Nullable InetSocketAddress from) {
    TcpSocket socket = new TcpSocket(Errno.check("opening a socket", create(address)));
    try {
      socket.setOption(TCP, NO_DELAY, 1);
      // The wildcard with no port asks for nothing, and may be of the other family.
      if (from != null && (from.getPort() != 0 || !from.getAddress().isAnyLocalAddress())) {
        socket.setOption(Libc.SOL_SOCKET(), REUSE_ADDRESS, 1);
        Errno.check(
            "binding " + SocketAddresses.format(from), socket.callWith(SystemCall.BIND, from));
      }
      int result = socket.callWith(SystemCall.CONNECT, address);
      Errno.check(
          "connecting", result == Errno.IN_PROGRESS || result == Errno.INTERRUPTED ? 0 : result);
      return socket;
    } catch (RuntimeException e) {
      socket.close();
      throw e;
    }
  }

  public Accepted accept() {
    if (!Descriptors.areLeft(1)) {
      return new Accepted(null, null, Errno.OUT_OF_DESCRIPTORS);
    }
    try (Arena arena = Arena.ofConfined()) {
      MemorySegment peer = sockaddr_storage.allocate(arena);
      MemorySegment size = arena.allocateFrom(JAVA_INT, (int) peer.byteSize());
      int result =
          SystemCall.ACCEPT4.call(
              descriptor, peer.address(), size.address(), NONBLOCKING_AND_PRIVATE, 0);
      return result < 0
          ? new Accepted(null, null, result)
          : new Accepted(new TcpSocket(result), SocketAddresses.read(peer), 0);
    }
  }

  /** Returns how many bytes the kernel took. With {@code more} it waits for the next ones. */
  public int write(long address, long size, boolean more) {
    return SystemCall.SEND.call(
        descriptor, address, Math.min(size, MOST_AT_ONCE), NO_SIGNAL | (more ? MORE : 0), 0);
  }

  public int write(byte[] bytes) {
    try (Arena arena = Arena.ofConfined()) {
      return write(arena.allocateFrom(JAVA_BYTE, bytes).address(), bytes.length, false);
    }
  }

  /** Returns how many bytes it read, which is 0 at the end. */
  public int read(long address, long size) {
    return SystemCall.RECV.call(descriptor, address, Math.min(size, MOST_AT_ONCE), 0, 0);
  }

  /** As the other, up to the buffer's limit. */
  public int read(ByteBuffer into) {
    try (Arena arena = Arena.ofConfined()) {
      MemorySegment bytes = arena.allocate(into.remaining());
      int count = read(bytes.address(), bytes.byteSize());
      if (count > 0) {
        into.put(bytes.asSlice(0, count).toArray(JAVA_BYTE));
      }
      return count;
    }
  }

  /** The peer reads the end of the stream, and can still be read. */
  public void endOutput() {
    SystemCall.SHUTDOWN.call(descriptor, WRITING_END, 0);
  }

  public InetSocketAddress localAddress() {
    try (Arena arena = Arena.ofConfined()) {
      MemorySegment own = sockaddr_storage.allocate(arena);
      MemorySegment size = arena.allocateFrom(JAVA_INT, (int) own.byteSize());
      Errno.check(
          "asking for a socket's address",
          SystemCall.GETSOCKNAME.call(descriptor, own.address(), size.address()));
      return SocketAddresses.read(own);
    }
  }

  /** -1 once it is closed. */
  public int descriptor() {
    return descriptor;
  }

  public void close() {
    if (descriptor >= 0) {
      SystemCall.CLOSE.call(descriptor);
      descriptor = -1;
    }
  }

  private static int create(InetSocketAddress address) {
    if (!Descriptors.areLeft(1)) {
      return Errno.OUT_OF_DESCRIPTORS;
    }
    int family = address.getAddress() instanceof Inet6Address ? Libc.AF_INET6() : Libc.AF_INET();
    return SystemCall.SOCKET.call(family, STREAM | NONBLOCKING_AND_PRIVATE, 0);
  }

  /** An option that the socket's family lacks is passed over. */
  private void setOption(int level, int option, int value) {
    try (Arena arena = Arena.ofConfined()) {
      SystemCall.SETSOCKOPT.call(
          descriptor, level, option, arena.allocateFrom(JAVA_INT, value).address(), Integer.BYTES);
    }
  }

  private int callWith(SystemCall function, InetSocketAddress address) {
    try (Arena arena = Arena.ofConfined()) {
      MemorySegment written = SocketAddresses.write(address, arena);
      return function.call(descriptor, written.address(), written.byteSize());
    }
  }
}
