package dev.ucxjava;

import java.util.List;

/**
 * A way to make memory reachable by a set of transports. {@link Long#MAX_VALUE} means no limit.
 *
 * @param name such as {@code posix} or {@code mlx5_0}
 * @param maxAllocation the most bytes that it allocates at once, or 0 if it cannot allocate
 * @param maxRegistration the most bytes that it registers at once, or 0 if it cannot register
 * @param remoteKeySize the bytes that it adds to a remote key
 * @param memoryTypes what it can access or register, such as {@code host} and {@code cuda}
 * @param transports those that could be opened, one for each device
 */
public record MemoryDomain(
    String name,
    long maxAllocation,
    long maxRegistration,
    long remoteKeySize,
    List<String> memoryTypes,
    List<TransportInfo> transports) {
  /** Keeps copies of the lists. */
  public MemoryDomain {
    memoryTypes = List.copyOf(memoryTypes);
    transports = List.copyOf(transports);
  }
}
