package dev.ucxjava.cuda.internal;

import dev.ucxjava.cuda.Cuda;
import dev.ucxjava.internal.memory.Accelerator;
import dev.ucxjava.internal.memory.DeviceCopy;
import dev.ucxjava.internal.memory.RangeCopy;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Supplier;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/** What core asks of CUDA. It is found as a service, so it acts whichever library starts first. */
public final class CudaAccelerator implements Accelerator {
  /** Addresses are unified, so the device that starts first serves for the memory of all. */
  private static final AtomicReference<@Nullable DeviceAccess> DEVICE = new AtomicReference<>();

  private static final Map<Integer, DeviceAccess> STARTED = new ConcurrentHashMap<>();

  /** For the service loader. */
  public CudaAccelerator() {}

  /** Told of each device before any of its memory is handed out. */
  public static void deviceStarted(int ordinal, DeviceAccess device) {
    STARTED.put(ordinal, device);
    DEVICE.compareAndSet(null, device);
  }

  @Override
  public Map<String, String> prepare(Path ucxFolder, UnaryOperator<String> setting) {
    // The second test starts the CUDA runtime, in time for UCX's hooks, which are linked with it.
    if (!hasCudaTransports(ucxFolder) || !Cuda.isAvailable()) {
      return Map.of();
    }
    boolean hooked = CudaLibraries.tryLoad(ucxFolder.resolve("ucx/libucm_cuda.so.0").toString());
    if (!hooked) {
      UnseenFrees.reportTo(ucxFolder);
    }
    boolean loneGpu = Cuda.deviceCount() == 1 && System.getenv("CUDA_VISIBLE_DEVICES") == null;
    return CudaDefaults.choose(hooked, loneGpu, setting);
  }

  // UCX skips a module whose libraries are absent, and then refuses that module's options.
  private static boolean hasCudaTransports(Path ucxFolder) {
    return Files.exists(ucxFolder.resolve("ucx/libuct_cuda.so.0"))
        && CudaLibraries.tryLoad("libnvidia-ml.so.1");
  }

  @Override
  public void attachThread() {
    DeviceAccess device = DEVICE.get();
    if (device != null) {
      device.attachThread();
    }
  }

  @Override
  public boolean copy(long source, long target, long size) {
    DeviceAccess device = DEVICE.get();
    return device != null && device.copy(source, target, size);
  }

  @Override
  public @Nullable HostBuffer takeHostBuffer(long size) {
    DeviceAccess device = DEVICE.get();
    return device == null ? null : device.takeHostBuffer(size);
  }

  @Override
  public int deviceOf(long address) {
    DeviceAccess first = DEVICE.get();
    int device = first == null ? NO_DEVICE : first.deviceOf(address);
    return STARTED.containsKey(device) ? device : NO_DEVICE;
  }

  @Override
  public boolean isOfFirstDevice(long address) {
    return STARTED.size() < 2 || Objects.equals(STARTED.get(deviceOf(address)), DEVICE.get());
  }

  @Override
  public <T> T onDevice(int device, Supplier<T> work) {
    return started(device).call(work);
  }

  @Override
  public DeviceCopy startStaging(RangeCopy copy, int device) {
    DeviceAccess access = device == NO_DEVICE ? DEVICE.get() : started(device);
    return access == null ? DeviceCopy.FAILED : access.startStaging(copy, device != NO_DEVICE);
  }

  @Override
  public DeviceCopy startDirect(RangeCopy copy, int device) {
    return started(device).startDirect(copy);
  }

  private static DeviceAccess started(int device) {
    return Objects.requireNonNull(STARTED.get(device));
  }
}
