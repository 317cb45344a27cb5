package dev.ucxjava.internal.ucx;

import dev.ucxjava.Transport;
import java.io.File;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Set;

/** What follows from the RDMA transports that a context offers. */
public final class RdmaTransports {
  private static final List<String> FAMILIES = List.of("rc_", "dc_", "ud_", "srd", "gga_", "ugni_");

  /** Their adapter takes writes for a whole worker, from anybody who has its address and a key. */
  private static final Set<String> CONNECTIONLESS = Set.of("dc_mlx5", "srd", "ugni_rdma");

  private final boolean any;
  private final boolean anyConnectionless;

  public RdmaTransports(List<Transport> offered) {
    this.any = anyIn(offered);
    this.anyConnectionless =
        offered.stream().anyMatch(transport -> CONNECTIONLESS.contains(transport.name()));
  }

  /** Whether UCX may register memory with an adapter for a connection that has these lanes. */
  public static boolean anyIn(List<Transport> lanes) {
    return lanes.stream().anyMatch(lane -> FAMILIES.stream().anyMatch(lane.name()::startsWith));
  }

  public static boolean hostHasDevices() {
    return Files.exists(Path.of("/dev/infiniband"));
  }

  /** Whether an entry of {@code NET_DEVICES} is an adapter, or a port of one as in mlx5_0:1. */
  public static boolean isAdapter(String device) {
    return device.contains(":") || new File("/sys/class/infiniband/" + device).exists();
  }

  public boolean any() {
    return any;
  }

  public boolean anyConnectionless() {
    return anyConnectionless;
  }

  /**
   * Whether the peer of a connection with these lanes can still write to us once it is cut, until
   * our worker is destroyed. The peer chooses its own lanes from all that we offer, so it may write
   * by DC although we use RC.
   */
  public boolean letsWritesOutlive(List<Transport> lanes) {
    return anyConnectionless && anyIn(lanes);
  }
}
