package dev.ucxjava.internal.lane.ucx;

import dev.ucxjava.Component;
import dev.ucxjava.Configuration;
import dev.ucxjava.Transport;
import dev.ucxjava.UcxInstallation;
import dev.ucxjava.UcxVersion;
import dev.ucxjava.internal.health.Slowdowns;
import dev.ucxjava.internal.lane.Mapping;
import dev.ucxjava.internal.lane.PlainNetwork;
import dev.ucxjava.internal.lane.framed.Framing;
import dev.ucxjava.internal.loader.UcxLibrary;
import dev.ucxjava.internal.memory.BufferPool;
import dev.ucxjava.internal.memory.MemoryKind;
import dev.ucxjava.internal.memory.Payloads;
import dev.ucxjava.internal.os.Epoll;
import dev.ucxjava.internal.ucx.RdmaTransports;
import dev.ucxjava.internal.ucx.UcpContext;
import dev.ucxjava.internal.ucx.UctSurvey;
import java.util.EnumMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.Executor;
import org.jspecify.annotations.Nullable;

/**
 * The UCP contexts behind one of the user's. A worker opens every transport of its context, so each
 * kind of managed lane has one with nothing else, and the plain wire's is made only when needed.
 * For any thread.
 */
public final class UcxContexts {
  private final Map<String, String> options;
  private final Map<String, String> deviceDefaults;
  private final boolean remoteMemory;
  private final Devices devices;
  private final Configuration configuration;
  private final LaneOptions laneOptions;
  private final Payloads payloads;
  private final Slowdowns slowdowns;
  private final Map<LaneKind, UcxContext> managed = new EnumMap<>(LaneKind.class);
  private @Nullable UcxContext plain;

  /** Opens them with the user's options over the environment and our defaults. */
  public UcxContexts(Map<String, String> options, boolean remoteMemory, BufferPool pool) {
    this.options = new LinkedHashMap<>(options);
    this.remoteMemory = remoteMemory;
    this.devices = new Devices(options, System.getenv());
    this.deviceDefaults = devices.prepare();
    this.configuration = UcpContext.configurationOf(options, deviceDefaults);
    this.laneOptions = new LaneOptions(this.options, configuration, devices.isProvided());
    Map<LaneKind, UcpContext> handles = openManaged();
    // If the options leave nothing at all, UCX is to say so now.
    UcpContext sole =
        handles.isEmpty() ? UcpContext.open(options, deviceDefaults, remoteMemory) : null;
    List<UcpContext> opened = sole == null ? List.copyOf(handles.values()) : List.of(sole);
    boolean movesCuda =
        devices.isProvided() && opened.stream().anyMatch(UcpContext::movesCudaMemory);
    this.payloads =
        new Payloads(
            pool,
            movesCuda ? Set.of() : Set.of(MemoryKind.CUDA, MemoryKind.CUDA_MANAGED),
            devices::isServed);
    handles.forEach((kind, handle) -> managed.put(kind, new UcxContext(handle, devices, payloads)));
    this.plain = sole == null ? null : new UcxContext(sole, devices, payloads);
    List<Transport> transports =
        opened.stream().flatMap(handle -> handle.transports().stream()).toList();
    this.slowdowns = new Slowdowns(configuration, transports, devices.isProvided());
  }

  /** What any context on this machine could use. */
  public static List<Component> survey() {
    return UctSurvey.run();
  }

  public static UcxInstallation installation() {
    UcxLibrary ucx = UcxLibrary.load();
    return new UcxInstallation(ucx.version(), ucx.path(), ucx.source(), ucx.attempts());
  }

  public synchronized PlainNetwork newPlainNetwork(boolean detectsFailures) {
    if (plain == null) {
      plain =
          new UcxContext(UcpContext.open(options, deviceDefaults, remoteMemory), devices, payloads);
    }
    slowdowns.plainWireUsed(plain.handle.transports());
    return new UcxNetwork(plain, detectsFailures);
  }

  /** The UCP workers of one managed network. {@code later} runs what must not hold the engine. */
  public Hubs newHubs(Epoll epoll, Executor later) {
    return new Hubs(managed, laneOptions.rendezvousThreshold(), epoll, later);
  }

  /** The framing of one managed network. */
  public Framing newFraming() {
    return new Framing(devices, payloads.pool(), laneOptions.rendezvousThreshold());
  }

  public Mapping.Source managedMappings() {
    UcxContext rdma = managed.get(LaneKind.RDMA);
    return new ManagedMapping.Maker(
        rdma == null ? null : new UcxMapping.OfContext(rdma.handle),
        devices,
        managed.get(LaneKind.SHARED_MEMORY));
  }

  /** The devices that {@code NET_DEVICES} names, if it names any. */
  public List<String> namedDevices() {
    return laneOptions.namedDevices();
  }

  public Slowdowns slowdowns() {
    return slowdowns;
  }

  public Payloads payloads() {
    return payloads;
  }

  public UcxVersion version() {
    return UcxLibrary.load().version();
  }

  public Configuration configuration() {
    return configuration;
  }

  /** Lets go of them. Each lasts until its last worker and region are gone. */
  public synchronized void release() {
    managed.values().forEach(context -> context.handle.release());
    if (plain != null) {
      plain.handle.release();
    }
  }

  private Map<LaneKind, UcpContext> openManaged() {
    Map<LaneKind, UcpContext> handles = new EnumMap<>(LaneKind.class);
    try {
      for (LaneKind kind : LaneKind.values()) {
        Map<String, String> narrowed = laneOptions.of(kind);
        UcpContext handle = narrowed == null ? null : open(kind, narrowed);
        if (handle != null) {
          handles.put(kind, handle);
        }
      }
    } catch (RuntimeException e) {
      handles.values().forEach(UcpContext::release);
      throw e;
    }
    return handles;
  }

  /** Returns null if UCX has no such transport here. */
  private @Nullable UcpContext open(LaneKind kind, Map<String, String> narrowed) {
    // Without RDMA, UCX would emulate remote memory by writing wherever a message says.
    UcpContext handle =
        UcpContext.tryToOpen(narrowed, deviceDefaults, remoteMemory && kind == LaneKind.RDMA);
    if (handle == null) {
      return null;
    }
    List<Transport> transports = handle.transports();
    boolean serves =
        switch (kind) {
          case RDMA -> RdmaTransports.anyIn(transports);
          case UCX_TCP -> transports.stream().anyMatch(each -> each.name().equals("tcp"));
          default -> transports.stream().anyMatch(each -> each.device().equals("memory"));
        };
    if (!serves) {
      handle.release();
    }
    return serves ? handle : null;
  }
}
