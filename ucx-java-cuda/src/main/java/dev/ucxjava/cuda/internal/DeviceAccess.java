package dev.ucxjava.cuda.internal;

import dev.ucxjava.internal.memory.Accelerator;
import dev.ucxjava.internal.memory.Accelerator.HostBuffer;
import org.jspecify.annotations.Nullable;

/** The parts of {@link Accelerator} that need a started device. None of them throws. */
public interface DeviceAccess {
  void attachThread();

  boolean copy(long source, long target, long size);

  @Nullable HostBuffer takeHostBuffer(long size);
}
