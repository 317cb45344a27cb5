package dev.ucxjava.internal.ucx;

import static java.lang.foreign.ValueLayout.ADDRESS;

import dev.ucxjava.Configuration;
import dev.ucxjava.Transport;
import dev.ucxjava.UcxException;
import dev.ucxjava.UcxStatus;
import dev.ucxjava.UcxVersion;
import dev.ucxjava.internal.bindings.ucp.Ucp;
import dev.ucxjava.internal.bindings.ucp.ucp_context_attr;
import dev.ucxjava.internal.bindings.ucp.ucp_params;
import dev.ucxjava.internal.loader.UcxLibrary;
import dev.ucxjava.internal.os.Descriptors;
import dev.ucxjava.internal.os.PrintedText;
import dev.ucxjava.internal.ucx.abi.Status;
import dev.ucxjava.internal.ucx.quirks.FreshRequests;
import dev.ucxjava.internal.ucx.quirks.ManyDevices;
import dev.ucxjava.internal.ucx.quirks.MemoryEvents;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** A {@code ucp_context_h}. Its workers share it, and whoever releases it last cleans it up. */
public final class UcpContext {
  /** The oldest API that we run on; asking for a newer one than is loaded draws a warning. */
  private static final int API_MINOR = 13;

  private final MemorySegment handle;
  private final UcxVersion version;
  private final Configuration configuration;
  private final MemoryTypes memoryTypes;
  private final List<Transport> transports;
  private int references = 1;

  private UcpContext(
      MemorySegment handle,
      UcxVersion version,
      Configuration configuration,
      MemoryTypes memoryTypes) {
    this.handle = handle;
    this.version = version;
    this.configuration = configuration;
    this.memoryTypes = memoryTypes;
    this.transports = readTransports(handle);
  }

  /** Loads UCX if need be, checks the options, and gives all that would be in force with them. */
  public static Configuration configurationOf(
      Map<String, String> options, Map<String, String> deviceDefaults) {
    prepare();
    return UcxLibrary.inCLocale(
        () -> {
          try (UcpConfig config = UcpConfig.of(options, deviceDefaults)) {
            config.logWarnings();
            return config.inForce();
          }
        });
  }

  /** Loads UCX if need be, and makes a context with these options over the environment's. */
  public static UcpContext open(
      Map<String, String> options, Map<String, String> deviceDefaults, boolean remoteMemory) {
    UcxVersion version = prepare();
    return UcxLibrary.inCLocale(() -> initialize(options, deviceDefaults, remoteMemory, version));
  }

  /** As {@link #open}, but returns null, and logs no error, if UCX finds nothing to open. */
  public static @Nullable UcpContext tryToOpen(
      Map<String, String> options, Map<String, String> deviceDefaults, boolean remoteMemory) {
    try {
      return NativeLog.withholding(
          new ArrayList<>(), () -> open(options, deviceDefaults, remoteMemory));
    } catch (UcxException e) {
      if (e.status() != UcxStatus.NO_DEVICE) {
        throw e;
      }
      return null;
    }
  }

  private static UcxVersion prepare() {
    UcxVersion version = UcxLibrary.load().version();
    // UCX would pass over each transport that it cannot open.
    Descriptors.require("creating a UCX context", 0);
    EarlyLinking.start();
    NativeLog.redirect();
    MemoryEvents.restoreIfNeeded(version);
    return version;
  }

  private static UcpContext initialize(
      Map<String, String> options,
      Map<String, String> deviceDefaults,
      boolean remoteMemory,
      UcxVersion version) {
    try (Arena arena = Arena.ofConfined();
        UcpConfig config = UcpConfig.of(options, deviceDefaults)) {
      if (new TransportChoice(config.inForce().option("TLS").value()).allowsTcp()
          && ManyDevices.overrun(version, config.inForce())) {
        throw tooManyDevices();
      }
      MemorySegment parameters = ucp_params.allocate(arena);
      ucp_params.field_mask(
          parameters, Ucp.UCP_PARAM_FIELD_FEATURES() | Ucp.UCP_PARAM_FIELD_MT_WORKERS_SHARED());
      ucp_params.features(
          parameters,
          Ucp.UCP_FEATURE_TAG()
              | Ucp.UCP_FEATURE_AM()
              | Ucp.UCP_FEATURE_STREAM()
              | Ucp.UCP_FEATURE_WAKEUP()
              | (remoteMemory
                  ? Ucp.UCP_FEATURE_RMA() | Ucp.UCP_FEATURE_AMO32() | Ucp.UCP_FEATURE_AMO64()
                  : 0));
      ucp_params.mt_workers_shared(parameters, 1);
      if (remoteMemory) {
        FreshRequests.askFor(parameters);
      }
      MemorySegment out = arena.allocate(ADDRESS);
      int status =
          Refusals.explain(
              config.inForce(),
              () -> Ucp.ucp_init_version(1, API_MINOR, parameters, config.handle(), out),
              IllegalArgumentException::new);
      if (UcxStatus.of(status) == UcxStatus.NO_DEVICE) {
        throw new UcxException(
            "UCX found no usable transport or device with "
                + Refusals.quote(config.inForce().option("TLS"))
                + " and "
                + Refusals.quote(config.inForce().option("NET_DEVICES"))
                + "; ucx-java doctor lists those of this host",
            UcxStatus.NO_DEVICE);
      }
      if (UcxStatus.of(status) == UcxStatus.EXCEEDS_LIMIT) {
        throw tooManyDevices();
      }
      Status.check("creating a UCX context", status);
      MemorySegment handle = out.get(ADDRESS, 0);
      MemorySegment attributes = ucp_context_attr.allocate(arena);
      ucp_context_attr.field_mask(
          attributes, Ucp.UCP_ATTR_FIELD_MEMORY_TYPES() | Ucp.UCP_ATTR_FIELD_REQUEST_SIZE());
      Status.check("querying the UCX context", Ucp.ucp_context_query(handle, attributes));
      if (remoteMemory) {
        FreshRequests.haveSize(ucp_context_attr.request_size(attributes));
      }
      return new UcpContext(
          handle,
          version,
          config.inForce(),
          new MemoryTypes(ucp_context_attr.memory_types(attributes)));
    }
  }

  private static UcxException tooManyDevices() {
    return new UcxException(
        "this host has more network devices than UCX can open; name those to use in the option NET_DEVICES",
        UcxStatus.EXCEEDS_LIMIT);
  }

  public UcxVersion version() {
    return version;
  }

  public Configuration configuration() {
    return configuration;
  }

  /** Those that UCX has opened and the options allow. */
  public List<Transport> transports() {
    return transports;
  }

  /** UCX offers them only in print. */
  private static List<Transport> readTransports(MemorySegment handle) {
    List<Transport> transports = new ArrayList<>();
    for (String line :
        PrintedText.of(out -> Ucp.ucp_context_print_info(handle, out)).split("\n", -1)) {
      // # resource 1  :  md 1  dev 1  flags -- tcp/lo
      String[] names = line.substring(line.lastIndexOf(' ') + 1).split("/", 2);
      if (line.contains(" resource ") && names.length == 2) {
        transports.add(new Transport(names[0], names[1]));
      }
    }
    return List.copyOf(transports);
  }

  public boolean movesCudaMemory() {
    return memoryTypes.hasCuda();
  }

  public boolean movesOnlyHostMemory() {
    return memoryTypes.detectsOnlyHost();
  }

  /** Drops a reference: the opener's, or a worker's. */
  public synchronized void release() {
    if (--references == 0) {
      Ucp.ucp_cleanup(handle);
    }
  }

  synchronized MemorySegment retain() {
    if (references == 0) {
      throw new IllegalStateException("the context is closed");
    }
    references++;
    return handle;
  }
}
