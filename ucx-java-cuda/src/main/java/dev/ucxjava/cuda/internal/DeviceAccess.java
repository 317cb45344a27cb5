package dev.ucxjava.cuda.internal;

import dev.ucxjava.internal.memory.Accelerator;
import dev.ucxjava.internal.memory.Accelerator.HostBuffer;
import dev.ucxjava.internal.memory.DeviceCopy;
import dev.ucxjava.internal.memory.RangeCopy;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** The parts of {@link Accelerator} that need a started device. Only {@link #call} throws. */
public interface DeviceAccess {
  void attachThread();

  boolean copy(long source, long target, long size);

  @Nullable HostBuffer takeHostBuffer(long size);

  /** Any device, started or not. */
  int deviceOf(long address);

  <T> T call(Supplier<T> work);

  DeviceCopy startStaging(RangeCopy copy, boolean kernelReaches);

  DeviceCopy startDirect(RangeCopy copy);
}
