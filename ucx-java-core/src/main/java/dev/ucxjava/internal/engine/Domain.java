package dev.ucxjava.internal.engine;

import dev.ucxjava.Component;
import dev.ucxjava.Configuration;
import dev.ucxjava.Slowdown;
import dev.ucxjava.UcxInstallation;
import dev.ucxjava.UcxVersion;
import dev.ucxjava.internal.health.Slowdowns;
import dev.ucxjava.internal.loader.UcxLibrary;
import dev.ucxjava.internal.memory.Handovers;
import dev.ucxjava.internal.memory.MemoryKind;
import dev.ucxjava.internal.memory.Payloads;
import dev.ucxjava.internal.ucx.RdmaTransports;
import dev.ucxjava.internal.ucx.UcpContext;
import dev.ucxjava.internal.ucx.UctSurvey;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** What a context's engines share: the UCP context, its options and the memory pool. */
public final class Domain {
  final UcpContext context;
  final Devices devices;
  final Slowdowns slowdowns;
  final RdmaTransports rdma;
  final Handovers handovers;

  private final Payloads payloads;
  private final boolean ipv6;
  private final boolean remoteMemory;

  /** Opens a UCP context with the user's options over the environment and our defaults. */
  public Domain(Map<String, String> options, boolean remoteMemory) {
    this.remoteMemory = remoteMemory;
    this.devices = new Devices(options, System.getenv());
    this.context = UcpContext.open(options, devices.prepare(), remoteMemory);
    this.slowdowns = new Slowdowns(context, devices.isProvided());
    this.ipv6 = context.configuration().option("TCP_AF_PRIO").value().startsWith("inet6");
    this.payloads =
        new Payloads(
            context.movesCudaMemory() && devices.isProvided()
                ? Set.of()
                : Set.of(MemoryKind.CUDA, MemoryKind.CUDA_MANAGED));
    this.rdma = new RdmaTransports(context.transports());
    this.handovers = new Handovers(context, rdma, payloads);
  }

  /** What any context on this machine could use. */
  public static List<Component> survey() {
    return UctSurvey.run();
  }

  public static UcxInstallation installation() {
    UcxLibrary ucx = UcxLibrary.load();
    return new UcxInstallation(ucx.version(), ucx.path(), ucx.source(), ucx.attempts());
  }

  public List<Slowdown> slowdowns() {
    return slowdowns.all();
  }

  public Engine newEngine(Settings settings, Host host) {
    return new Engine(this, settings, host);
  }

  public Payloads payloads() {
    return payloads;
  }

  public UcxVersion version() {
    return context.version();
  }

  public Configuration configuration() {
    return context.configuration();
  }

  public void requireRemoteMemory() {
    if (!remoteMemory) {
      throw new UnsupportedOperationException(
          "remote memory needs a context from Context.builder().remoteMemory(true)");
    }
  }

  /** Lets go of the UCP context, which lasts until its last engine is destroyed. */
  public void close() {
    payloads.pool().close();
    context.release();
  }

  /** Whether UCP runs the protocols that were its default before 1.16. */
  boolean hasOldProtocols() {
    return configuration().options().stream()
        .anyMatch(option -> option.key().equals("PROTO_ENABLE") && option.value().equals("n"));
  }

  boolean usesIpv6() {
    return ipv6;
  }
}
