package dev.ucxjava.cuda;

import static dev.ucxjava.cuda.CudaCalls.addressResult;
import static dev.ucxjava.cuda.CudaCalls.check;
import static dev.ucxjava.cuda.CudaCalls.intResult;

import dev.ucxjava.cuda.internal.bindings.cudart.Cudart;
import dev.ucxjava.cuda.internal.bindings.driver.Driver;
import java.lang.foreign.MemorySegment;
import java.util.function.Supplier;

/**
 * A device's primary context, made current for the length of a call.
 *
 * <p>The thread's own context is restored through the driver: {@code cudaSetDevice} cannot express
 * "none", and would create a context on device 0 for a thread that never had one. A context belongs
 * to the carrier of a virtual thread, so the work passed in must not block in Java.
 */
final class DeviceContext {
  private final long handle;

  DeviceContext(int ordinal) {
    long previous = current();
    try {
      check(Cudart.cudaSetDevice(ordinal), "start CUDA on device " + ordinal);
      handle = current();
      synchronizeMemoryOperations();
    } finally {
      makeCurrent(previous);
    }
  }

  /** Leaves this context current on a thread that has none. */
  void attachIfNone() {
    if (current() == 0) {
      makeCurrent(handle);
    }
  }

  <T> T call(Supplier<T> work) {
    long previous = current();
    if (previous == handle) {
      return work.get();
    }
    makeCurrent(handle);
    try {
      return work.get();
    } finally {
      makeCurrent(previous);
    }
  }

  void run(Runnable work) {
    call(
        () -> {
          work.run();
          return this;
        });
  }

  // UCX sets this flag when it first meets device memory, which can deadlock with CUDA calls on
  // other threads. Setting it before there are any avoids that.
  private static void synchronizeMemoryOperations() {
    int flags = intResult(Cudart::cudaGetDeviceFlags, "read the device's flags");
    if (Cudart.cudaSetDeviceFlags(flags | Cudart.cudaDeviceSyncMemops()) != Cudart.cudaSuccess()) {
      // CUDA 12.0 lacks the flag, and there UCX marks single allocations instead.
      Cudart.cudaGetLastError();
    }
  }

  private static long current() {
    return addressResult(Driver::cuCtxGetCurrent, "read the thread's CUDA context");
  }

  private static void makeCurrent(long context) {
    check(Driver.cuCtxSetCurrent(MemorySegment.ofAddress(context)), "switch the CUDA context");
  }
}
