package dev.ucxjava.internal.lane.ucx;

import dev.ucxjava.UcxException;
import dev.ucxjava.UcxStatus;
import java.io.File;
import java.net.InetAddress;
import java.net.NetworkInterface;
import java.net.SocketException;

/** Refuses the addresses that a socket could use and UCX cannot, as UCX would blame the peer. */
final class PlainAddresses {
  private static final File DEVICES = new File("/sys/class/net");

  private PlainAddresses() {}

  static void check(InetAddress address) {
    if (!DEVICES.exists()) {
      throw new UcxException(
          "the plain wire needs " + DEVICES + ", where UCX looks for its devices; mount /sys",
          UcxStatus.NO_DEVICE);
    }
    if (address.isLoopbackAddress() && !isOfADevice(address)) {
      throw new UcxException(
          "the plain wire needs an address that a device has, such as 127.0.0.1, and none has "
              + address.getHostAddress(),
          UcxStatus.NO_DEVICE);
    }
  }

  private static boolean isOfADevice(InetAddress address) {
    try {
      return address.equals(InetAddress.getLoopbackAddress())
          || NetworkInterface.getByInetAddress(address) != null;
    } catch (SocketException e) {
      // UCX will have to tell.
      return true;
    }
  }
}
