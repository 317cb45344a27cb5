package dev.ucxjava.internal.ucx.quirks;

import dev.ucxjava.Configuration;
import dev.ucxjava.UcxVersion;
import java.io.File;
import java.net.NetworkInterface;
import java.net.SocketException;
import java.util.Collections;
import java.util.List;

/** Before 1.22, UCX counts its devices only after it has overrun its table of 128, and aborts. */
public final class ManyDevices {
  /** The other transports have entries too. */
  private static final int MOST = 120;

  private static final File FOLDER = new File("/sys/class/net");

  private ManyDevices() {}

  /** Whether a context with TCP and those options would be too much for this UCX. */
  public static boolean overrun(UcxVersion version, Configuration options) {
    String[] names = version.atLeast(1, 22) ? null : FOLDER.list();
    if (names == null || names.length <= MOST) {
      return false;
    }
    String devices = options.option("NET_DEVICES").value();
    boolean negated = devices.startsWith("^");
    List<String> listed = List.of(devices.substring(negated ? 1 : 0).split(",", -1));
    boolean skipsBridges =
        options.options().stream().anyMatch(each -> each.toString().equals("TCP_BRIDGE_ENABLE=n"));
    int count = 0;
    try {
      for (NetworkInterface device : Collections.list(NetworkInterface.getNetworkInterfaces())) {
        String name = device.getName();
        if ((listed.contains("all") || listed.contains(name)) != negated
            && device.isUp()
            && device.inetAddresses().anyMatch(address -> !address.isLinkLocalAddress())
            && !(skipsBridges && new File(FOLDER, name + "/bridge").exists())) {
          count++;
        }
      }
    } catch (SocketException e) {
      // Devices come and go on such a host, so the worst is assumed.
      return true;
    }
    return count > MOST;
  }
}
