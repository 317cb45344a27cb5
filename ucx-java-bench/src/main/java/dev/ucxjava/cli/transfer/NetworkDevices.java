package dev.ucxjava.cli.transfer;

import dev.ucxjava.internal.os.ProcFiles;
import java.io.File;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.DatagramSocket;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.NetworkInterface;
import java.net.SocketException;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/** This host's network devices, by the names that UCX has for them. */
final class NetworkDevices {
  private static final File ADAPTERS = new File("/sys/class/infiniband");
  private static final int ANY_SERVICE = 9;

  private NetworkDevices() {}

  /**
   * A value of {@code NET_DEVICES} for that local address; empty if it is no single device's. RDMA
   * ports have names of their own and open no TCP port, so they stay if they are wanted.
   */
  static Optional<String> serving(InetAddress local, boolean withRdma) {
    if (local.isLoopbackAddress()) {
      return Optional.of("lo");
    }
    try {
      NetworkInterface device = NetworkInterface.getByInetAddress(local);
      if (device == null) {
        return Optional.empty();
      }
      List<String> names = new ArrayList<>(withRdma ? activeRdmaPorts(ADAPTERS) : List.of());
      names.addFirst((device.isVirtual() ? device.getParent() : device).getName());
      return Optional.of(String.join(",", names));
    } catch (SocketException e) {
      throw new UncheckedIOException(e);
    }
  }

  /** Asks the kernel's routing table, and sends nothing. */
  static InetAddress sourceFor(InetAddress peer) {
    if (peer.isLoopbackAddress()) {
      return peer;
    }
    try (DatagramSocket socket = new DatagramSocket(null)) {
      socket.connect(new InetSocketAddress(peer, ANY_SERVICE));
      return socket.getLocalAddress();
    } catch (IOException noRoute) {
      // The connect will say so, and the peer's address is no device's here.
      return peer;
    }
  }

  static List<String> activeRdmaPorts(File adapters) {
    List<String> active = new ArrayList<>();
    for (File adapter : filesIn(adapters)) {
      for (File port : filesIn(new File(adapter, "ports"))) {
        if (ProcFiles.read(port.toPath().resolve("state")).contains("ACTIVE")) {
          active.add(adapter.getName() + ":" + port.getName());
        }
      }
    }
    return active;
  }

  private static List<File> filesIn(File folder) {
    File[] files = folder.listFiles();
    return files == null ? List.of() : Stream.of(files).sorted().toList();
  }
}
