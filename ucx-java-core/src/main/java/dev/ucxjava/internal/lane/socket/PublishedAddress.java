package dev.ucxjava.internal.lane.socket;

import static java.nio.ByteOrder.LITTLE_ENDIAN;

import dev.ucxjava.UcxException;
import dev.ucxjava.internal.os.Neighbourhood;
import dev.ucxjava.internal.os.TcpSocket;
import java.net.Inet6Address;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.NetworkInterface;
import java.net.SocketException;
import java.net.UnknownHostException;
import java.nio.BufferUnderflowException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;

/**
 * Where a worker can be dialled without a listener, and the key that admits its holder.
 *
 * @param neighbourhood tells a dialler whether a loopback address is of its own host
 */
@SuppressWarnings("ArrayRecordComponent")
record PublishedAddress(byte[] key, long neighbourhood, List<InetSocketAddress> places) {
  private static final int KEY_SIZE = 16;
  private static final int MOST_PLACES = 64;

  /** An address, and the sockets that listen at it. */
  record Opened(PublishedAddress address, List<TcpSocket> sockets) {}

  /** Listens on the IP devices among those named, or on all if there is none. */
  static Opened open(List<String> devices) {
    List<TcpSocket> sockets = new ArrayList<>();
    List<InetSocketAddress> places = new ArrayList<>();
    try {
      List<NetworkInterface> all = NetworkInterface.networkInterfaces().toList();
      List<InetAddress> named =
          addressesOf(all.stream().filter(each -> devices.contains(each.getName())).toList());
      for (InetAddress host : named) {
        sockets.add(TcpSocket.listen(new InetSocketAddress(host, 0)));
        places.add(new InetSocketAddress(host, sockets.getLast().localAddress().getPort()));
      }
      if (named.isEmpty()) {
        List<InetAddress> hosts = addressesOf(all);
        boolean ipv6 = hosts.stream().anyMatch(Inet6Address.class::isInstance);
        sockets.add(TcpSocket.listen(new InetSocketAddress(ipv6 ? "::" : "0.0.0.0", 0)));
        int port = sockets.getLast().localAddress().getPort();
        hosts.forEach(host -> places.add(new InetSocketAddress(host, port)));
      }
    } catch (SocketException | RuntimeException e) {
      sockets.forEach(TcpSocket::close);
      throw e instanceof UcxException known
          ? known
          : new UcxException("cannot list this host's addresses: " + e.getMessage(), e);
    }
    return new Opened(
        new PublishedAddress(Greeting.Nonces.next(), Neighbourhood.OF_PROCESS, places), sockets);
  }

  /** Throws an {@link IllegalArgumentException} for any other bytes. */
  static PublishedAddress decode(byte[] bytes) {
    ByteBuffer fields = ByteBuffer.wrap(bytes).order(LITTLE_ENDIAN);
    try {
      byte[] key = new byte[KEY_SIZE];
      long neighbourhood = fields.get(key).getLong();
      List<InetSocketAddress> places = new ArrayList<>();
      while (fields.hasRemaining()) {
        byte[] host = new byte[Byte.toUnsignedInt(fields.get())];
        int port = Short.toUnsignedInt(fields.get(host).getShort());
        places.add(new InetSocketAddress(InetAddress.getByAddress(host), port));
      }
      return new PublishedAddress(key, neighbourhood, places);
    } catch (BufferUnderflowException | UnknownHostException e) {
      throw new IllegalArgumentException("these bytes are no address of a managed worker", e);
    }
  }

  byte[] encode() {
    int size =
        places.stream()
            .mapToInt(place -> 1 + place.getAddress().getAddress().length + Short.BYTES)
            .sum();
    ByteBuffer fields =
        ByteBuffer.allocate(KEY_SIZE + Long.BYTES + size)
            .order(LITTLE_ENDIAN)
            .put(key)
            .putLong(neighbourhood);
    for (InetSocketAddress place : places) {
      byte[] host = place.getAddress().getAddress();
      fields.put((byte) host.length).put(host).putShort((short) place.getPort());
    }
    return fields.array();
  }

  /** Loopback first for a worker of this host, and otherwise last. */
  List<InetSocketAddress> placesToTry() {
    boolean local = neighbourhood == Neighbourhood.OF_PROCESS;
    return places.stream()
        .sorted(Comparator.comparing(place -> place.getAddress().isLoopbackAddress() != local))
        .toList();
  }

  /** One address of each device that is up, by preference an IPv4 one. */
  private static List<InetAddress> addressesOf(List<NetworkInterface> devices)
      throws SocketException {
    List<InetAddress> hosts = new ArrayList<>();
    for (NetworkInterface device : devices) {
      if (device.isUp()) {
        device
            .inetAddresses()
            .filter(host -> !host.isLinkLocalAddress())
            .min(Comparator.comparing(Inet6Address.class::isInstance))
            .ifPresent(hosts::add);
      }
    }
    // A host with many has made the later ones for its containers.
    hosts = hosts.reversed();
    return hosts.subList(0, Math.min(hosts.size(), MOST_PLACES));
  }
}
