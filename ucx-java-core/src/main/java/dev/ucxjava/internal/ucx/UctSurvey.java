package dev.ucxjava.internal.ucx;

import static java.lang.foreign.MemorySegment.NULL;
import static java.lang.foreign.ValueLayout.ADDRESS;
import static java.lang.foreign.ValueLayout.JAVA_INT;

import dev.ucxjava.Component;
import dev.ucxjava.MemoryDomain;
import dev.ucxjava.Transport;
import dev.ucxjava.TransportInfo;
import dev.ucxjava.TransportInfo.DeviceType;
import dev.ucxjava.TransportInfo.Sizes;
import dev.ucxjava.internal.bindings.uct.Uct;
import dev.ucxjava.internal.bindings.uct.ucs_linear_func_t;
import dev.ucxjava.internal.bindings.uct.uct_component_attr;
import dev.ucxjava.internal.bindings.uct.uct_iface_attr;
import dev.ucxjava.internal.bindings.uct.uct_iface_params;
import dev.ucxjava.internal.bindings.uct.uct_md_attr;
import dev.ucxjava.internal.bindings.uct.uct_md_resource_desc;
import dev.ucxjava.internal.bindings.uct.uct_ppn_bandwidth;
import dev.ucxjava.internal.bindings.uct.uct_tl_resource_desc;
import dev.ucxjava.internal.loader.UcxLibrary;
import dev.ucxjava.internal.log.Log;
import dev.ucxjava.internal.os.LockLimit;
import dev.ucxjava.internal.ucx.abi.Status;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.ToIntFunction;

/** Opens each of libuct's memory domains and interfaces in turn, and notes what it can do. */
public final class UctSurvey {
  /** Those whose numbers are the same in every UCX that we run on. */
  private static final List<String> MEMORY_TYPES =
      List.of("host", "cuda", "cuda-managed", "rocm", "rocm-managed");

  /** In the order of {@code uct_device_type_t}. */
  private static final List<DeviceType> DEVICE_TYPES =
      List.of(
          DeviceType.NETWORK, DeviceType.SHARED_MEMORY, DeviceType.ACCELERATOR, DeviceType.SELF);

  /** UCX fills these structs in whole, and a newer one than our headers' may have longer ones. */
  private static final long HEADROOM = 4096;

  private final Arena arena;
  private final MemorySegment worker;

  private UctSurvey(Arena arena, MemorySegment worker) {
    this.arena = arena;
    this.worker = worker;
  }

  public static List<Component> run() {
    UcxLibrary.load();
    NativeLog.redirect();
    return UcxLibrary.inCLocale(UctSurvey::withWorker);
  }

  private static List<Component> withWorker() {
    try (Arena arena = Arena.ofConfined()) {
      MemorySegment out = arena.allocate(ADDRESS);
      Status.check(
          "creating an asynchronous context",
          Uct.ucs_async_context_create(Uct.UCS_ASYNC_MODE_THREAD_SPINLOCK(), out));
      MemorySegment async = out.get(ADDRESS, 0);
      try {
        Status.check(
            "creating a UCT worker",
            Uct.uct_worker_create(async, Uct.UCS_THREAD_MODE_SINGLE(), out));
        MemorySegment worker = out.get(ADDRESS, 0);
        try {
          return new UctSurvey(arena, worker).components();
        } finally {
          Uct.uct_worker_destroy(worker);
        }
      } finally {
        Uct.ucs_async_context_destroy(async);
      }
    }
  }

  private List<Component> components() {
    MemorySegment out = arena.allocate(ADDRESS);
    MemorySegment count = arena.allocate(JAVA_INT);
    Status.check("listing UCX's components", Uct.uct_query_components(out, count));
    MemorySegment list = out.get(ADDRESS, 0).reinterpret(ADDRESS.scale(0, count.get(JAVA_INT, 0)));
    try {
      return list.elements(ADDRESS).map(entry -> component(entry.get(ADDRESS, 0))).toList();
    } finally {
      Uct.uct_release_component_list(list);
    }
  }

  private Component component(MemorySegment component) {
    MemorySegment attributes = uct_component_attr.allocate(arena);
    uct_component_attr.field_mask(
        attributes,
        Uct.UCT_COMPONENT_ATTR_FIELD_NAME()
            | Uct.UCT_COMPONENT_ATTR_FIELD_FLAGS()
            | Uct.UCT_COMPONENT_ATTR_FIELD_MD_RESOURCE_COUNT());
    Status.check("querying a component", Uct.uct_component_query(component, attributes));
    int count = uct_component_attr.md_resource_count(attributes);
    MemorySegment resources = arena.allocate(uct_md_resource_desc.sizeof() * count + HEADROOM);
    uct_component_attr.field_mask(attributes, Uct.UCT_COMPONENT_ATTR_FIELD_MD_RESOURCES());
    uct_component_attr.md_resources(attributes, resources);
    Status.check("listing memory domains", Uct.uct_component_query(component, attributes));
    List<MemoryDomain> domains = new ArrayList<>();
    for (int i = 0; i < count; i++) {
      MemorySegment name = uct_md_resource_desc.md_name(uct_md_resource_desc.asSlice(resources, i));
      domain(component, name).ifPresent(domains::add);
    }
    return new Component(
        uct_component_attr.name(attributes).getString(0),
        (uct_component_attr.flags(attributes) & Uct.UCT_COMPONENT_FLAG_CM()) != 0,
        domains);
  }

  private Optional<MemoryDomain> domain(MemorySegment component, MemorySegment name) {
    MemorySegment out = arena.allocate(ADDRESS);
    if (!open(
        name.getString(0),
        config -> Uct.uct_md_config_read(component, NULL, NULL, config),
        config -> Uct.uct_md_open(component, name, config, out))) {
      return Optional.empty();
    }
    MemorySegment domain = out.get(ADDRESS, 0);
    try {
      MemorySegment attributes = arena.allocate(uct_md_attr.sizeof() + HEADROOM, Long.BYTES);
      Status.check("querying a memory domain", Uct.uct_md_query(domain, attributes));
      MemorySegment cap = uct_md_attr.cap(attributes);
      long flags = uct_md_attr.cap.flags(cap);
      long types = uct_md_attr.cap.access_mem_types(cap) | uct_md_attr.cap.reg_mem_types(cap);
      return Optional.of(
          new MemoryDomain(
              name.getString(0),
              limit(flags, Uct.UCT_MD_FLAG_ALLOC(), uct_md_attr.cap.max_alloc(cap)),
              limit(flags, Uct.UCT_MD_FLAG_REG(), uct_md_attr.cap.max_reg(cap)),
              uct_md_attr.rkey_packed_size(attributes),
              MEMORY_TYPES.stream()
                  .filter(type -> (types >> MEMORY_TYPES.indexOf(type) & 1) != 0)
                  .toList(),
              transports(domain)));
    } finally {
      Uct.uct_md_close(domain);
    }
  }

  private List<TransportInfo> transports(MemorySegment domain) {
    MemorySegment out = arena.allocate(ADDRESS);
    MemorySegment count = arena.allocate(JAVA_INT);
    Status.check("listing transports", Uct.uct_md_query_tl_resources(domain, out, count));
    MemorySegment list =
        out.get(ADDRESS, 0).reinterpret(uct_tl_resource_desc.sizeof() * count.get(JAVA_INT, 0));
    try {
      return list.elements(uct_tl_resource_desc.layout())
          .flatMap(resource -> transport(domain, resource).stream())
          .toList();
    } finally {
      Uct.uct_release_tl_resource_list(list);
    }
  }

  private Optional<TransportInfo> transport(MemorySegment domain, MemorySegment resource) {
    MemorySegment name = uct_tl_resource_desc.tl_name(resource);
    MemorySegment deviceName = uct_tl_resource_desc.dev_name(resource);
    MemorySegment parameters = uct_iface_params.allocate(arena);
    uct_iface_params.field_mask(
        parameters,
        Uct.UCT_IFACE_PARAM_FIELD_OPEN_MODE()
            | Uct.UCT_IFACE_PARAM_FIELD_DEVICE()
            | Uct.UCT_IFACE_PARAM_FIELD_RX_HEADROOM());
    uct_iface_params.open_mode(parameters, Uct.UCT_IFACE_OPEN_MODE_DEVICE());
    MemorySegment device = uct_iface_params.mode.device(uct_iface_params.mode(parameters));
    uct_iface_params.mode.device.tl_name(device, name);
    uct_iface_params.mode.device.dev_name(device, deviceName);
    Transport transport = new Transport(name.getString(0), deviceName.getString(0));
    if (!LockedRoom.allowsOpening(transport)) {
      Log.info("Cannot open " + transport + ": " + LockLimit.OF_PROCESS.describe());
      return Optional.empty();
    }
    MemorySegment out = arena.allocate(ADDRESS);
    if (!open(
        transport.toString(),
        config -> Uct.uct_md_iface_config_read(domain, name, NULL, NULL, config),
        config -> Uct.uct_iface_open(domain, worker, parameters, config, out))) {
      return Optional.empty();
    }
    try {
      MemorySegment attributes = arena.allocate(uct_iface_attr.sizeof() + HEADROOM, Long.BYTES);
      Status.check("querying " + transport, Uct.uct_iface_query(out.get(ADDRESS, 0), attributes));
      DeviceType type = DEVICE_TYPES.get(uct_tl_resource_desc.dev_type(resource));
      return Optional.of(describe(transport, type, attributes));
    } finally {
      Uct.uct_iface_close(out.get(ADDRESS, 0));
    }
  }

  /** Reads a configuration and opens something with it. A broken device must not hide the rest. */
  private boolean open(
      String what, ToIntFunction<MemorySegment> readConfig, ToIntFunction<MemorySegment> open) {
    MemorySegment out = arena.allocate(ADDRESS);
    int status = readConfig.applyAsInt(out);
    if (status == Status.OK) {
      status = open.applyAsInt(out.get(ADDRESS, 0));
      Uct.uct_config_release(out.get(ADDRESS, 0));
    }
    if (status != Status.OK) {
      Log.info("Cannot open " + what + ": " + Status.describe(status));
    }
    return status == Status.OK;
  }

  private static TransportInfo describe(
      Transport transport, DeviceType type, MemorySegment attributes) {
    MemorySegment cap = uct_iface_attr.cap(attributes);
    MemorySegment am = uct_iface_attr.cap.am(cap);
    MemorySegment put = uct_iface_attr.cap.put(cap);
    MemorySegment get = uct_iface_attr.cap.get(cap);
    MemorySegment bandwidth = uct_iface_attr.bandwidth(attributes);
    long flags = uct_iface_attr.cap.flags(cap);
    return new TransportInfo(
        transport,
        type,
        ofSeconds(ucs_linear_func_t.c(uct_iface_attr.latency(attributes))),
        ofSeconds(uct_iface_attr.overhead(attributes)),
        uct_ppn_bandwidth.dedicated(bandwidth),
        uct_ppn_bandwidth.shared(bandwidth),
        new Sizes(
            limit(flags, Uct.UCT_IFACE_FLAG_AM_SHORT(), uct_iface_attr.cap.am.max_short(am)),
            limit(flags, Uct.UCT_IFACE_FLAG_AM_BCOPY(), uct_iface_attr.cap.am.max_bcopy(am)),
            limit(flags, Uct.UCT_IFACE_FLAG_AM_ZCOPY(), uct_iface_attr.cap.am.max_zcopy(am))),
        new Sizes(
            limit(flags, Uct.UCT_IFACE_FLAG_PUT_SHORT(), uct_iface_attr.cap.put.max_short(put)),
            limit(flags, Uct.UCT_IFACE_FLAG_PUT_BCOPY(), uct_iface_attr.cap.put.max_bcopy(put)),
            limit(flags, Uct.UCT_IFACE_FLAG_PUT_ZCOPY(), uct_iface_attr.cap.put.max_zcopy(put))),
        new Sizes(
            limit(flags, Uct.UCT_IFACE_FLAG_GET_SHORT(), uct_iface_attr.cap.get.max_short(get)),
            limit(flags, Uct.UCT_IFACE_FLAG_GET_BCOPY(), uct_iface_attr.cap.get.max_bcopy(get)),
            limit(flags, Uct.UCT_IFACE_FLAG_GET_ZCOPY(), uct_iface_attr.cap.get.max_zcopy(get))),
        (flags & (Uct.UCT_IFACE_FLAG_ATOMIC_CPU() | Uct.UCT_IFACE_FLAG_ATOMIC_DEVICE())) != 0,
        (flags & Uct.UCT_IFACE_FLAG_ERRHANDLE_PEER_FAILURE()) != 0,
        saturated(uct_iface_attr.max_num_eps(attributes)));
  }

  private static long limit(long flags, long capability, long size) {
    return (flags & capability) == 0 ? 0 : saturated(size);
  }

  private static long saturated(long unsigned) {
    return unsigned < 0 ? Long.MAX_VALUE : unsigned;
  }

  private static Duration ofSeconds(double seconds) {
    return Duration.ofNanos(Math.round(seconds * 1e9));
  }
}
