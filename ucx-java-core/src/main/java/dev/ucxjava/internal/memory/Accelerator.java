package dev.ucxjava.internal.memory;

import java.nio.file.Path;
import java.util.Map;
import java.util.function.Supplier;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/** What UCX needs done for device memory. A service, which the module for the device provides. */
public interface Accelerator {
  /** In place of a device's number. */
  int NO_DEVICE = -1;

  /** Pinned host memory. Giving it back is quick, and may be done under a worker's lock. */
  record HostBuffer(long address, Runnable giveBack) {}

  /**
   * Runs when UCX is loaded, before each context is made, and returns defaults for that context.
   *
   * @param setting gives the user's value for an option, or the empty string
   */
  Map<String, String> prepare(Path ucxFolder, UnaryOperator<String> setting);

  /** Gives the calling thread a device context if it has none. Runs under a worker's lock. */
  void attachThread();

  /** Copies between host and device, and returns whether it could. Runs under a worker's lock. */
  boolean copy(long source, long target, long size);

  /** Lends pinned memory, or returns null if there is none to spare. Runs under a worker's lock. */
  @Nullable HostBuffer takeHostBuffer(long size);

  /** The started device whose kernels can reach that address, which may be pinned host memory. */
  int deviceOf(long address);

  /** Whether that device memory is of the device whose context {@link #attachThread} gives. */
  boolean isOfFirstDevice(long address);

  /** Runs the work with the context of a started device current. */
  <T> T onDevice(int device, Supplier<T> work);

  /**
   * Starts a copy through pinned memory, which its caller will wait for under a worker's lock.
   *
   * @param device one whose kernels reach both sides; with {@link #NO_DEVICE} each range is copied
   *     by itself
   */
  DeviceCopy startStaging(RangeCopy copy, int device);

  /**
   * As {@link #startStaging}, for a peer's mapped memory. It may take long, and delays no staging.
   */
  DeviceCopy startDirect(RangeCopy copy, int device);
}
