package dev.ucxjava.internal.engine;

import dev.ucxjava.Transport;
import dev.ucxjava.internal.memory.Accelerator.HostBuffer;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Takes a device message through pinned host memory where its connection carries nothing else. UCX
 * would copy each fragment to pageable memory and wait for it; one copy of the whole is far
 * quicker.
 */
final class Detours {
  private static final long SMALLEST = 32 << 10;

  /** The copy holds the worker's lock, for about a millisecond at this size. */
  private static final long LARGEST = 64 << 20;

  private static final Set<String> HOST_ONLY =
      Set.of("tcp", "sysv", "posix", "cma", "knem", "xpmem");

  private Detours() {}

  /** Gives the operation a host buffer if that pays and one is to be had, and returns it. */
  static @Nullable HostBuffer offer(Operation operation, long size) {
    if (size >= SMALLEST
        && size <= LARGEST
        && operation.memory != null
        && operation.memory.kind().isOnDevice()
        && operation.connection != null
        && isHostOnly(operation.connection)) {
      operation.detour = operation.engine.devices.takeHostBuffer(size);
    }
    return operation.detour;
  }

  private static boolean isHostOnly(Connection connection) {
    Boolean known = connection.hostOnly;
    if (known == null) {
      List<Transport> lanes = connection.transports();
      known = !lanes.isEmpty() && lanes.stream().allMatch(lane -> HOST_ONLY.contains(lane.name()));
      connection.hostOnly = known;
    }
    return known;
  }
}
