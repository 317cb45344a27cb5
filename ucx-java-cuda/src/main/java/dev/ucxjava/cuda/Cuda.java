package dev.ucxjava.cuda;

import static dev.ucxjava.cuda.CudaCalls.intResult;
import static java.util.Objects.requireNonNull;

import dev.ucxjava.cuda.internal.CudaLibraries;
import dev.ucxjava.cuda.internal.UnseenFrees;
import dev.ucxjava.cuda.internal.bindings.cudart.Cudart;
import dev.ucxjava.internal.memory.MemoryKind;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;

/**
 * The way in to the GPUs of this machine. It may be used before or after UCX has started.
 *
 * {@snippet :
 * CudaDevice gpu = Cuda.device(0);
 * try (CudaArena arena = gpu.newArena()) {
 *   MemorySegment values = endpoint.receive(tag, arena).join();
 *   endpoint.send(tag, values).join();
 * }
 * }
 */
public final class Cuda {
  private static final Map<Integer, CudaDevice> DEVICES = new ConcurrentHashMap<>();

  private record Probe(int deviceCount, Optional<String> failure) {
    static final Probe RESULT = run();

    private static Probe run() {
      if (CudaLibraries.failure().isPresent()) {
        return new Probe(0, CudaLibraries.failure());
      }
      try {
        return new Probe(intResult(Cudart::cudaGetDeviceCount, "find a GPU"), Optional.empty());
      } catch (CudaException e) {
        return new Probe(0, Optional.of(String.valueOf(e.getMessage())));
      }
    }
  }

  private Cuda() {}

  /** Returns whether there is a driver, a CUDA 12 or 13 runtime and a GPU. Never throws. */
  public static boolean isAvailable() {
    return unavailableReason().isEmpty();
  }

  /** Returns what is missing, or nothing if CUDA is available. Never throws. */
  public static Optional<String> unavailableReason() {
    return Probe.RESULT.failure();
  }

  /** Returns the number of visible GPUs; 0 if CUDA is unavailable. */
  public static int deviceCount() {
    return Probe.RESULT.deviceCount();
  }

  /**
   * Returns the version of the CUDA runtime in use, such as {@code "13.0"}.
   *
   * @throws CudaException if CUDA is unavailable
   */
  public static String runtimeVersion() {
    requireAvailable();
    int version = intResult(Cudart::cudaRuntimeGetVersion, "read the runtime's version");
    return version / 1000 + "." + version % 1000 / 10;
  }

  /**
   * Returns a GPU, the same object each time. The first call starts the device's primary context,
   * which other CUDA libraries share and which lasts as long as the process.
   *
   * @throws CudaException if CUDA is unavailable or the device cannot be started
   * @throws IllegalArgumentException if there is no such device
   */
  public static CudaDevice device(int ordinal) {
    requireAvailable();
    if (ordinal < 0 || ordinal >= deviceCount()) {
      throw new IllegalArgumentException(
          "There is no CUDA device %d; the visible ones are 0 to %d"
              .formatted(ordinal, deviceCount() - 1));
    }
    return DEVICES.computeIfAbsent(ordinal, CudaDevice::new);
  }

  /**
   * Presents device, managed or pinned memory that RMM, cuDF or any other library owns as a
   * segment. The owner must keep the memory until {@code released} runs: once, after the result is
   * closed and its last operation has ended, possibly on a progress thread, which it should not
   * block. If this method throws, {@code released} is not run.
   *
   * @throws IllegalArgumentException if the size is negative, or CUDA does not know the first and
   *     the last byte as the same kind of memory. The address of an empty range is not checked
   * @throws CudaException if CUDA is unavailable
   */
  public static BorrowedMemory borrow(long address, long size, Runnable released) {
    requireNonNull(released, "released");
    if (size < 0 || address < 0 || address + size < 0) {
      throw new IllegalArgumentException("Cannot borrow " + describe(address, size));
    }
    requireAvailable();
    if (size == 0) {
      // RMM gives an empty buffer the null address.
      return new BorrowedMemory(OwnedWindow.open(MemoryKind.HOST, true, released), address, 0);
    }
    Pointer first = Pointer.at(address);
    MemoryKind kind = first.kind();
    if (kind == MemoryKind.UNKNOWN || !first.equals(Pointer.at(address + size - 1))) {
      throw new IllegalArgumentException(
          "The %s are not all memory that CUDA allocated; for host memory use Context.borrow"
              .formatted(describe(address, size)));
    }
    boolean accessible = device(first.device()).isAccessibleFromJava(kind);
    Runnable returned =
        () -> {
          UnseenFrees.report(address, size);
          released.run();
        };
    return new BorrowedMemory(OwnedWindow.open(kind, accessible, returned), address, size);
  }

  private static String describe(long address, long size) {
    return "%d bytes at 0x%x".formatted(size, address);
  }

  private static void requireAvailable() {
    if (!isAvailable()) {
      throw new CudaException(
          "CUDA is unavailable: " + unavailableReason().orElseThrow(), Cudart.cudaErrorNoDevice());
    }
  }
}
