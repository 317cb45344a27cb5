package dev.ucxjava.internal.engine;

import dev.ucxjava.UcxVersion;
import dev.ucxjava.internal.memory.MemoryKind;
import dev.ucxjava.internal.memory.Payloads;
import dev.ucxjava.internal.ucx.UcpContext;
import java.util.Map;
import java.util.Set;

/** What a context's engines share: the UCP context, its options and the memory pool. */
public final class Domain {
  final UcpContext context;
  final Devices devices;

  private final Payloads payloads;
  private final boolean ipv6;

  /** Opens a UCP context with the user's options over the environment and our defaults. */
  public Domain(Map<String, String> options) {
    Map<String, String> environment = System.getenv();
    Map<String, String> settings = Defaults.under(options, environment);
    String families = settings.getOrDefault("TCP_AF_PRIO", environment.get("UCX_TCP_AF_PRIO"));
    this.ipv6 = families != null && families.startsWith("inet6");
    this.devices = new Devices(settings, environment);
    settings.putAll(devices.prepare());
    this.context = UcpContext.open(settings);
    this.payloads =
        new Payloads(
            context.movesCudaMemory() && devices.isProvided()
                ? Set.of()
                : Set.of(MemoryKind.CUDA, MemoryKind.CUDA_MANAGED));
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

  /** Lets go of the UCP context, which lasts until its last engine is destroyed. */
  public void close() {
    payloads.pool().close();
    context.release();
  }

  boolean usesIpv6() {
    return ipv6;
  }
}
