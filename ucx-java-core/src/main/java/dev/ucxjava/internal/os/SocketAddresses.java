package dev.ucxjava.internal.os;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;

import dev.ucxjava.internal.bindings.libc.Libc;
import dev.ucxjava.internal.bindings.libc.sockaddr_in;
import dev.ucxjava.internal.bindings.libc.sockaddr_in6;
import dev.ucxjava.internal.bindings.ucp.ucs_sock_addr;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.net.Inet6Address;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.NetworkInterface;
import java.net.SocketException;
import java.net.UnknownHostException;
import java.nio.ByteOrder;

/** Converts between Java's socket addresses and C's. */
public final class SocketAddresses {
  private static final ValueLayout.OfShort PORT =
      ValueLayout.JAVA_SHORT.withOrder(ByteOrder.BIG_ENDIAN);

  private SocketAddresses() {}

  /** The address as people type it, without a name look-up. */
  public static String format(InetSocketAddress address) {
    String host = address.getHostString();
    return (host.contains(":") ? "[" + host + "]" : host) + ":" + address.getPort();
  }

  public static void requireResolved(InetSocketAddress address) {
    if (address.isUnresolved()) {
      throw new IllegalArgumentException("unknown host " + address.getHostString());
    }
  }

  /** Whether a client that has reached the address {@code own} did so from this host. */
  public static boolean isOfThisHost(InetAddress client, InetAddress own) {
    try {
      return client.isLoopbackAddress()
          || client.equals(own)
          || NetworkInterface.getByInetAddress(client) != null;
    } catch (SocketException e) {
      return false;
    }
  }

  /** Fills in a {@code ucs_sock_addr_t}. */
  public static void write(InetSocketAddress address, MemorySegment target, Arena arena) {
    MemorySegment socket = write(address, arena);
    ucs_sock_addr.addr(target, socket);
    ucs_sock_addr.addrlen(target, (int) socket.byteSize());
  }

  /** Gives a {@code sockaddr} of the address's family. */
  static MemorySegment write(InetSocketAddress address, Arena arena) {
    MemorySegment host = MemorySegment.ofArray(address.getAddress().getAddress());
    MemorySegment socket;
    if (address.getAddress() instanceof Inet6Address six) {
      socket = sockaddr_in6.allocate(arena);
      sockaddr_in6.sin6_family(socket, (short) Libc.AF_INET6());
      sockaddr_in6.sin6_addr(socket).copyFrom(host);
      sockaddr_in6.sin6_scope_id(socket, six.getScopeId());
    } else {
      socket = sockaddr_in.allocate(arena);
      sockaddr_in.sin_family(socket, (short) Libc.AF_INET());
      sockaddr_in.sin_addr(socket).copyFrom(host);
    }
    // The family and the port lie at the same offsets in both.
    socket.set(PORT, sockaddr_in.sin_port$offset(), (short) address.getPort());
    return socket;
  }

  /** Reads a {@code sockaddr_storage}. */
  public static InetSocketAddress read(MemorySegment socket) {
    int port = Short.toUnsignedInt(socket.get(PORT, sockaddr_in.sin_port$offset()));
    MemorySegment host =
        sockaddr_in.sin_family(socket) == Libc.AF_INET6()
            ? sockaddr_in6.sin6_addr(socket)
            : sockaddr_in.sin_addr(socket);
    try {
      return new InetSocketAddress(InetAddress.getByAddress(host.toArray(JAVA_BYTE)), port);
    } catch (UnknownHostException e) {
      throw new IllegalStateException("an IP address of neither 4 nor 16 bytes", e);
    }
  }
}
