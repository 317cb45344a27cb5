package dev.ucxjava;

import dev.ucxjava.internal.lane.ucx.UcxContexts;
import java.util.List;

/**
 * One of UCX's transport components, as libuct reports it and {@code ucx_info -d} prints it.
 *
 * @param name such as {@code tcp}, {@code sysv}, {@code ib} or {@code cuda_ipc}
 * @param connectionManager whether it can make connections by socket address
 * @param memoryDomains those that could be opened; none if the hardware is absent
 */
public record Component(String name, boolean connectionManager, List<MemoryDomain> memoryDomains) {
  /** Keeps a copy of the list. */
  public Component {
    memoryDomains = List.copyOf(memoryDomains);
  }

  /**
   * All that UCX finds on this machine. It opens each device for a moment, with the {@code UCX_}
   * variables' settings; it needs no context, and {@code TLS} and {@code NET_DEVICES} do not narrow
   * it. For any thread.
   *
   * @throws UcxUnavailableException if UCX cannot be loaded
   */
  public static List<Component> discover() {
    return UcxContexts.survey();
  }

  /** The transports of all its memory domains. */
  public List<TransportInfo> transports() {
    return memoryDomains.stream().flatMap(domain -> domain.transports().stream()).toList();
  }
}
