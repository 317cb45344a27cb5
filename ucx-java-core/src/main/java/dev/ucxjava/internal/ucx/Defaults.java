package dev.ucxjava.internal.ucx;

import dev.ucxjava.internal.os.LockLimit;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** Where this library's defaults differ from UCX's; docs/configuration.md gives the reasons. */
final class Defaults {
  private Defaults() {}

  /** The defaults that the limit on locked memory calls for, unless their keys were chosen. */
  static Map<String, String> under(LockLimit limit, String transports) {
    if (!limit.isFinite() || !new TransportChoice(transports).allowsRdma()) {
      return Map.of();
    }
    return limit.admitsWorker(0, 0)
        // UCX would keep memory registered until no room is left for its own buffers.
        ? Map.of("RCACHE_MAX_SIZE", Long.toString(limit.share()))
        // A connection by TCP is better than none.
        : Map.of("TLS", "^ib");
  }

  /**
   * The defaults that none of the chosen keys overrules. Those of a transport that is not in use
   * are left out, as an old UCX would warn of an invalid configuration.
   */
  static Map<String, String> beside(Set<String> chosen, String transports, String devices) {
    Map<String, String> defaults = new LinkedHashMap<>();
    TransportChoice choice = new TransportChoice(transports);
    if (choice.allowsSharedMemory()
        && noneOf(chosen, "MM_ERROR_HANDLING", "POSIX_ERROR_HANDLING", "SYSV_ERROR_HANDLING")) {
      defaults.put("MM_ERROR_HANDLING", "y");
    }
    boolean tcp = choice.allowsTcp() && hasSocketDevice(devices);
    if (tcp && noneOf(chosen, "TCP_CONN_NB", "CONN_NB")) {
      defaults.put("TCP_CONN_NB", "y");
    }
    // No more than a peer on UCX's defaults receives: a larger segment overruns its buffer.
    if (tcp && noneOf(chosen, "TCP_TX_SEG_SIZE", "TCP_RX_SEG_SIZE", "TX_SEG_SIZE", "RX_SEG_SIZE")) {
      defaults.put("TCP_TX_SEG_SIZE", "64k");
    }
    if (noneOf(chosen, "CM_REUSEADDR", "TCP_CM_REUSEADDR", "RDMA_CM_REUSEADDR")) {
      defaults.put("CM_REUSEADDR", "y");
    }
    if (noneOf(chosen, "TCP_AF_PRIO", "AF_PRIO")) {
      defaults.put("TCP_AF_PRIO", "inet");
    }
    if (noneOf(chosen, "PROTO_INDIRECT_ID")) {
      defaults.put("PROTO_INDIRECT_ID", "on");
    }
    return defaults;
  }

  private static boolean noneOf(Set<String> chosen, String... keys) {
    return Collections.disjoint(chosen, List.of(keys));
  }

  private static boolean hasSocketDevice(String devices) {
    boolean found = devices.equals("all") || devices.startsWith("^");
    for (String device : devices.split(",", -1)) {
      found |= Files.exists(Path.of("/sys/class/net", device));
    }
    return found;
  }
}
