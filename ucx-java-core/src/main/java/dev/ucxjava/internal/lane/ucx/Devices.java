package dev.ucxjava.internal.lane.ucx;

import dev.ucxjava.UcxStatus;
import dev.ucxjava.internal.lane.Transfer;
import dev.ucxjava.internal.lane.framed.DeviceCopier;
import dev.ucxjava.internal.loader.UcxLibrary;
import dev.ucxjava.internal.memory.Accelerator;
import dev.ucxjava.internal.memory.Accelerator.HostBuffer;
import dev.ucxjava.internal.memory.DeviceCopy;
import dev.ucxjava.internal.memory.MemoryKind;
import dev.ucxjava.internal.memory.MemoryOwner;
import dev.ucxjava.internal.memory.RangeCopy;
import dev.ucxjava.internal.os.HostAddresses;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.ServiceLoader;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** A context's dealings with the {@link Accelerator}, all of which are nothing if there is none. */
final class Devices implements DeviceCopier {
  private static final @Nullable Accelerator ACCELERATOR =
      ServiceLoader.load(Accelerator.class, Accelerator.class.getClassLoader())
          .findFirst()
          .orElse(null);

  private static final boolean HAS_GPU = HostAddresses.mayHaveGpu();

  /** Smaller pieces lose more in calls to the driver than they gain by overlapping. */
  private static final long PIECE_SIZE = 2 << 20;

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

  @Override
  public boolean isOnDevice(Transfer transfer) {
    MemoryOwner memory = transfer.memory();
    return memory != null && isOnDevice(memory, transfer.address(), transfer.size());
  }

  /** A loan may be a raw pointer to a device's memory, which only the kernel can tell for sure. */
  boolean isOnDevice(MemoryOwner memory, long address, long size) {
    return memory.kind() != MemoryKind.HOST
        && (memory.kind().isOnDevice()
            || (HAS_GPU
                && memory.kind() == MemoryKind.UNKNOWN
                && size > 0
                && !HostAddresses.isReadable(address)));
  }

  /** Whether UCX can move the device memory at that address. Before 1.19 it serves one GPU only. */
  boolean isServed(long address) {
    return attacher == null || attacher.isOfFirstDevice(address);
  }

  @Override
  public int deviceOf(long address) {
    return ACCELERATOR == null ? Accelerator.NO_DEVICE : ACCELERATOR.deviceOf(address);
  }

  /** For a device that {@link #deviceOf} has named. */
  <T> T onDevice(int device, Supplier<T> work) {
    return Objects.requireNonNull(ACCELERATOR).onDevice(device, work);
  }

  @Override
  public DeviceCopy startStaging(RangeCopy copy, int device) {
    return ACCELERATOR == null ? DeviceCopy.FAILED : ACCELERATOR.startStaging(copy, device);
  }

  /** For a device that {@link #deviceOf} has named. */
  DeviceCopy startDirect(RangeCopy copy, int device) {
    return Objects.requireNonNull(ACCELERATOR).startDirect(copy, device);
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
  public long pieceSize() {
    return PIECE_SIZE;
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
