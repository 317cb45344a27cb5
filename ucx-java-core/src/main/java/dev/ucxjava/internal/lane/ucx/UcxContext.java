package dev.ucxjava.internal.lane.ucx;

import dev.ucxjava.internal.memory.Payloads;
import dev.ucxjava.internal.ucx.RdmaTransports;
import dev.ucxjava.internal.ucx.UcpContext;

/** One UCP context, and what follows from the transports that it has. For any thread. */
final class UcxContext {
  final UcpContext handle;
  final Devices devices;
  final RdmaTransports rdma;
  final RdmaBuffers rdmaBuffers;
  final AddressFamily family;

  UcxContext(UcpContext handle, Devices devices, Payloads payloads) {
    this.handle = handle;
    this.devices = devices;
    this.rdma = new RdmaTransports(handle.transports());
    this.rdmaBuffers = new RdmaBuffers(handle, rdma, payloads);
    boolean ipv6 = handle.configuration().option("TCP_AF_PRIO").value().startsWith("inet6");
    this.family = ipv6 ? AddressFamily.IPV6 : AddressFamily.IPV4;
  }

  /** Whether UCP runs the protocols that were its default before 1.16. */
  boolean hasOldProtocols() {
    return handle.configuration().options().stream()
        .anyMatch(option -> option.key().equals("PROTO_ENABLE") && option.value().equals("n"));
  }
}
