package dev.ucxjava.internal.lane.ucx;

import dev.ucxjava.UcxStatus;
import dev.ucxjava.internal.lane.Transfer;
import dev.ucxjava.internal.lane.framed.DeviceCopier;
import dev.ucxjava.internal.loader.UcxLibrary;
import dev.ucxjava.internal.memory.Accelerator;
import dev.ucxjava.internal.memory.Accelerator.HostBuffer;
import dev.ucxjava.internal.memory.MemoryKind;
import dev.ucxjava.internal.memory.MemoryOwner;
import dev.ucxjava.internal.os.HostAddresses;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.ServiceLoader;
import org.jspecify.annotations.Nullable;

/** A context's dealings with the {@link Accelerator}, all of which are nothing if there is none. */
final class Devices implements DeviceCopier {
  private static final @Nullable Accelerator ACCELERATOR =
      ServiceLoader.load(Accelerator.class, Accelerator.class.getClassLoader())
          .findFirst()
          .orElse(null);

  private static final boolean HAS_GPU = HostAddresses.mayHaveGpu();

  private static final List<String> PROTOCOL_KEYS =
      List.of("RNDV_SCHEME", "RNDV_THRESH", "CUDA_IPC_ENABLE_GET_ZCOPY");

  private final Map<String, String> options;
  private final Map<String, String> environment;
  private final UcxLibrary ucx = UcxLibrary.load();

  /** Since 1.19 UCX finds the device's context by itself. */
  private final @Nullable Accelerator attacher = ucx.version().atLeast(1, 19) ? null : ACCELERATOR;

  Devices(Map<String, String> options, Map<String, String> environment) {
    this.options = Map.copyOf(options);
    this.environment = environment;
  }

  @Override
  public boolean isProvided() {
    return ACCELERATOR != null;
  }

  /**
   * Readies the process for a new context, and returns the defaults that the user has left open.
   */
  Map<String, String> prepare() {
    Map<String, String> defaults = new HashMap<>();
    if (ACCELERATOR != null) {
      Path folder = Objects.requireNonNull(ucx.path().getParent());
      defaults.putAll(ACCELERATOR.prepare(folder, this::setting));
      for (String key : List.copyOf(defaults.keySet())) {
        if (!setting(key).isEmpty()) {
          defaults.remove(key);
        }
      }
    }
    return defaults;
  }

  /** To be called before anything in UCX that may touch device memory. */
  void attachThread() {
    if (attacher != null) {
      attacher.attachThread();
    }
  }

  /** A loan may be a raw pointer to a device's memory, which only the kernel can tell for sure. */
  @Override
  public boolean isOnDevice(Transfer transfer) {
    MemoryOwner memory = transfer.memory();
    return memory != null
        && memory.kind() != MemoryKind.HOST
        && (memory.kind().isOnDevice()
            || (HAS_GPU
                && memory.kind() == MemoryKind.UNKNOWN
                && transfer.size() > 0
                && !HostAddresses.isReadable(transfer.address())));
  }

  @Override
  public boolean copy(long source, long target, long size) {
    return ACCELERATOR != null && ACCELERATOR.copy(source, target, size);
  }

  /** As {@link #copy}, with a status for a result. */
  int copyForStatus(long source, long target, long size) {
    return (copy(source, target, size) ? UcxStatus.OK : UcxStatus.INVALID_ADDRESS).code();
  }

  @Override
  public @Nullable HostBuffer takeHostBuffer(long size) {
    return ACCELERATOR == null ? null : ACCELERATOR.takeHostBuffer(size);
  }

  /** The user's settings that can keep a message off cuda_ipc, as KEY=VALUE. */
  List<String> protocolSettings() {
    List<String> settings = new ArrayList<>();
    for (String key : PROTOCOL_KEYS) {
      if (!setting(key).isEmpty()) {
        settings.add(key + "=" + setting(key));
      }
    }
    return settings;
  }

  private String setting(String key) {
    return options.getOrDefault(key, environment.getOrDefault("UCX_" + key, ""));
  }
}
