package dev.ucxjava.internal.lane.ucx;

import dev.ucxjava.internal.os.SocketAddresses;
import java.net.Inet6Address;
import java.net.InetSocketAddress;

/** The one family that a context serves. UCX corrupts its heap on a connection of the other. */
enum AddressFamily {
  IPV4,
  IPV6;

  boolean includes(InetSocketAddress address) {
    return (address.getAddress() instanceof Inet6Address) == (this == IPV6);
  }

  void check(InetSocketAddress address) {
    SocketAddresses.requireResolved(address);
    if (!includes(address)) {
      throw new IllegalArgumentException(
          SocketAddresses.format(address)
              + (this == IPV6
                  ? " is an IPv4 address, but this context is set up for IPv6"
                  : " is an IPv6 address, but this context is set up for IPv4")
              + "; the plain wire serves one family at a time, chosen by the option TCP_AF_PRIO=inet or inet6");
    }
  }
}
