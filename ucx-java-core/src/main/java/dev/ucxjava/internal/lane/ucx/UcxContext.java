package dev.ucxjava.internal.lane.ucx;

import dev.ucxjava.Component;
import dev.ucxjava.Configuration;
import dev.ucxjava.UcxInstallation;
import dev.ucxjava.UcxVersion;
import dev.ucxjava.Wire;
import dev.ucxjava.internal.health.Slowdowns;
import dev.ucxjava.internal.lane.Mapping;
import dev.ucxjava.internal.lane.Network;
import dev.ucxjava.internal.loader.UcxLibrary;
import dev.ucxjava.internal.memory.MemoryKind;
import dev.ucxjava.internal.memory.Payloads;
import dev.ucxjava.internal.ucx.RdmaTransports;
import dev.ucxjava.internal.ucx.UcpContext;
import dev.ucxjava.internal.ucx.UctSurvey;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** A UCP context with its options: the source of networks. For any thread. */
public final class UcxContext {
  private final Devices devices;
  private final UcpContext context;
  private final AddressFamily family;
  private final Payloads payloads;
  private final RdmaTransports rdma;
  private final RdmaBuffers rdmaBuffers;

  /** Opens one with the user's options over the environment and our defaults. */
  public UcxContext(Map<String, String> options, boolean remoteMemory) {
    this.devices = new Devices(options, System.getenv());
    this.context = UcpContext.open(options, devices.prepare(), remoteMemory);
    boolean ipv6 = configuration().option("TCP_AF_PRIO").value().startsWith("inet6");
    this.family = ipv6 ? AddressFamily.IPV6 : AddressFamily.IPV4;
    this.payloads = new Payloads(unsupportedMemory());
    this.rdma = new RdmaTransports(context.transports());
    this.rdmaBuffers = new RdmaBuffers(context, rdma, payloads);
  }

  /** What any context on this machine could use. */
  public static List<Component> survey() {
    return UctSurvey.run();
  }

  public static UcxInstallation installation() {
    UcxLibrary ucx = UcxLibrary.load();
    return new UcxInstallation(ucx.version(), ucx.path(), ucx.source(), ucx.attempts());
  }

  public Network newNetwork(Wire wire, boolean detectsFailures) {
    return new UcxNetwork(this, context, devices, wire, detectsFailures);
  }

  public Mapping.Source mappings() {
    return new UcxMapping.OfContext(context);
  }

  /** Examines the machine. */
  public Slowdowns findSlowdowns() {
    return new Slowdowns(context, devices.isProvided());
  }

  public Payloads payloads() {
    return payloads;
  }

  private Set<MemoryKind> unsupportedMemory() {
    return context.movesCudaMemory() && devices.isProvided()
        ? Set.of()
        : Set.of(MemoryKind.CUDA, MemoryKind.CUDA_MANAGED);
  }

  public UcxVersion version() {
    return context.version();
  }

  public Configuration configuration() {
    return context.configuration();
  }

  /** Lets go of it. It lasts until its last network and region are gone. */
  public void release() {
    context.release();
  }

  RdmaTransports rdma() {
    return rdma;
  }

  RdmaBuffers rdmaBuffers() {
    return rdmaBuffers;
  }

  AddressFamily family() {
    return family;
  }

  boolean movesOnlyHostMemory() {
    return context.movesOnlyHostMemory();
  }

  /** Whether UCP runs the protocols that were its default before 1.16. */
  boolean hasOldProtocols() {
    return configuration().options().stream()
        .anyMatch(option -> option.key().equals("PROTO_ENABLE") && option.value().equals("n"));
  }
}
