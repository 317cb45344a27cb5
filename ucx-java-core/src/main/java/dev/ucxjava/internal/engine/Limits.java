package dev.ucxjava.internal.engine;

import dev.ucxjava.Tags;
import dev.ucxjava.internal.ucx.SocketAddresses;
import java.lang.foreign.MemorySegment;
import java.net.Inet6Address;
import java.net.InetSocketAddress;

/** Refuses the arguments that UCX would misread or crash on. For any thread. */
public final class Limits {
  private static final int MAX_ID = 0xffff;

  /** What fits the smallest segment of a peer that runs on UCX's defaults. */
  private static final int PORTABLE_HEADER_SIZE = 8000;

  private final boolean managed;
  private final boolean ipv6;
  private final int maxHeaderSize;

  Limits(boolean managed, boolean ipv6, long nativeHeaderSize) {
    this.managed = managed;
    this.ipv6 = ipv6;
    this.maxHeaderSize =
        (int) Math.min(PORTABLE_HEADER_SIZE, nativeHeaderSize - WireFormat.LONGEST_PREFIX);
  }

  public boolean isManaged() {
    return managed;
  }

  public int maxHeaderSize() {
    return maxHeaderSize;
  }

  public void checkTag(long tag) {
    if (managed && (tag & ~Tags.MAX_MANAGED) != 0) {
      throw new IllegalArgumentException(
          "tag 0x"
              + Long.toHexString(tag)
              + " has more than the managed wire's 48 bits; the largest is 0xffffffffffff");
    }
  }

  /** The mask in the engine's terms, where all ones stands for an exact match. */
  public long normalMask(long mask) {
    return managed ? mask | ~Tags.MAX_MANAGED : mask;
  }

  public static void checkId(int id) {
    if (id < 0 || id > MAX_ID) {
      throw new IllegalArgumentException(
          "active message id " + id + " is outside the range 0 to " + MAX_ID);
    }
  }

  public void checkMessage(int id, MemorySegment header) {
    checkId(id);
    if (header.byteSize() > maxHeaderSize) {
      throw new IllegalArgumentException(
          "a header of "
              + header.byteSize()
              + " bytes is over the limit of "
              + maxHeaderSize
              + "; put the rest in the body");
    }
  }

  /** Refuses a feature that needs the managed wire's protocol. */
  public void requireManaged(String feature) {
    if (!managed) {
      throw new UnsupportedOperationException(
          feature + " needs the managed wire, and this worker uses the plain one");
    }
  }

  void checkAddress(InetSocketAddress address) {
    if (address.isUnresolved()) {
      throw new IllegalArgumentException("unknown host " + address.getHostString());
    }
    if (!speaks(address)) {
      throw new IllegalArgumentException(
          SocketAddresses.format(address)
              + (ipv6
                  ? " is an IPv4 address, but this context is set up for IPv6"
                  : " is an IPv6 address, but this context is set up for IPv4")
              + "; UCX serves one family at a time, chosen by the option TCP_AF_PRIO=inet or inet6");
    }
  }

  /** UCX corrupts its heap when a connection's family is not that of its TCP interfaces. */
  boolean speaks(InetSocketAddress address) {
    return (address.getAddress() instanceof Inet6Address) == ipv6;
  }
}
