package dev.ucxjava.internal.lane.ucx;

import dev.ucxjava.Configuration;
import dev.ucxjava.internal.ucx.RdmaTransports;
import dev.ucxjava.internal.ucx.TransportChoice;
import dev.ucxjava.internal.ucx.UcpConfig;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Narrows the user's options to those of the UCP context for each kind of managed lane. */
record LaneOptions(Map<String, String> options, Configuration inForce, boolean hasAccelerator) {
  private static final Set<String> NOT_RDMA =
      Set.of("tcp", "self", "sm", "shm", "mm", "posix", "sysv", "cma", "knem", "xpmem");

  /** Each neighbour has a worker, which UCX's defaults would make large and its chunks small. */
  private static final Map<String, String> NEIGHBOUR_DEFAULTS =
      Map.of("SYSV_SEG_SIZE", "32K", "SYSV_FIFO_SIZE", "64", "SYSV_RX_BUFS_GROW", "96");

  /** Null if the user's options or this host leave no room for that kind. */
  @Nullable Map<String, String> of(LaneKind kind) {
    TransportChoice choice = new TransportChoice(value("TLS"));
    return switch (kind) {
      case SHARED_MEMORY -> choice.allowsSharedMemory() ? forSharedMemory(choice) : null;
      case RDMA -> choice.allowsRdma() && RdmaTransports.hostHasDevices() ? forRdma() : null;
      case UCX_TCP -> choice.namesOnlyTcp() ? narrowed(value("TLS"), true) : null;
      case SOCKET -> null;
    };
  }

  /** The devices that {@code NET_DEVICES} names, or none if it allows all or only excludes some. */
  List<String> namedDevices() {
    String devices = value("NET_DEVICES");
    return devices.startsWith("^") || devices.equals("all")
        ? List.of()
        : List.of(devices.split(",", -1));
  }

  /**
   * The size from which the user wants a rendezvous, if that is a number. UCX has one for within a
   * host and one for between hosts, as in {@code intra:16K,inter:auto}; the lower holds for both.
   */
  long rendezvousThreshold() {
    long lowest = Long.MAX_VALUE;
    for (String entry : value("RNDV_THRESH").split(",", -1)) {
      lowest =
          Math.min(
              lowest, UcpConfig.bytesOf(entry.substring(entry.indexOf(':') + 1)).orElse(lowest));
    }
    return lowest;
  }

  /** System V memory if that is allowed, as UCX crashes when {@code /dev/shm} is full. */
  private Map<String, String> forSharedMemory(TransportChoice choice) {
    StringBuilder transports = new StringBuilder(choice.allowsSystemV() ? "sysv" : "posix");
    if (hasAccelerator && choice.allowsCuda()) {
      transports.append(choice.allowsCudaIpc() ? ",cuda_copy,cuda_ipc" : ",cuda_copy");
    }
    Map<String, String> narrowed = narrowed(transports.toString(), false);
    // The socket tells of a neighbour's death. UCX's own check opens a file in /proc, and takes
    // the neighbour for dead when no descriptor is left for that.
    narrowed.put("KEEPALIVE_INTERVAL", "inf");
    NEIGHBOUR_DEFAULTS.forEach(
        (key, value) -> {
          if (choice.allowsSystemV() && inForce.option(key).source() == Configuration.Source.UCX) {
            narrowed.put(key, value);
          }
        });
    return narrowed;
  }

  private @Nullable Map<String, String> forRdma() {
    String chosen = value("TLS");
    List<String> names = List.of(chosen.split(",", -1));
    String transports;
    if (chosen.startsWith("^") || names.contains("all")) {
      transports = (chosen.startsWith("^") ? chosen + "," : "^") + "tcp,self,sm";
    } else {
      transports =
          String.join(",", names.stream().filter(name -> !NOT_RDMA.contains(name)).toList());
    }
    boolean namesNoAdapter =
        !namedDevices().isEmpty() && namedDevices().stream().noneMatch(RdmaTransports::isAdapter);
    return namesNoAdapter ? null : narrowed(transports, false);
  }

  private Map<String, String> narrowed(String transports, boolean hasTcp) {
    Map<String, String> narrowed = new LinkedHashMap<>(options);
    if (!hasTcp) {
      // UCX would warn of each option, device and transport that this context has no use for.
      narrowed.keySet().removeIf(key -> key.startsWith("TCP_"));
      narrowed.put("WARN_INVALID_CONFIG", "n");
    }
    narrowed.put("TLS", transports);
    // Chunks must not overtake one another.
    narrowed.put("MAX_EAGER_RAILS", "1");
    return narrowed;
  }

  private String value(String key) {
    return inForce.option(key).value();
  }
}
