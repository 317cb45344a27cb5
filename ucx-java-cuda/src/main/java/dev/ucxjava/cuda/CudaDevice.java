package dev.ucxjava.cuda;

import static dev.ucxjava.cuda.CudaCalls.addressResult;
import static dev.ucxjava.cuda.CudaCalls.check;
import static dev.ucxjava.cuda.CudaCalls.intResult;
import static java.lang.foreign.ValueLayout.JAVA_LONG;

import dev.ucxjava.cuda.internal.CudaAccelerator;
import dev.ucxjava.cuda.internal.UnseenFrees;
import dev.ucxjava.cuda.internal.bindings.cudart.Cudart;
import dev.ucxjava.cuda.internal.bindings.driver.Driver;
import dev.ucxjava.internal.memory.MemoryKind;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.List;
import java.util.concurrent.Executor;
import java.util.function.ToIntBiFunction;
import java.util.function.ToIntFunction;

/**
 * One GPU, from {@link Cuda#device}. Safe for any thread. Its methods throw {@link CudaException}
 * when CUDA fails.
 */
public final class CudaDevice {
  private static final int MAX_NAME_LENGTH = 256;
  private static final int IDLE_SHARE_OF_DEVICE = 16;
  private static final long IDLE_HOST_BYTES = 512L << 20;

  private record Memory(long free, long total) {}

  private final int ordinal;
  private final DeviceContext context;
  private final boolean sharesManagedMemory;
  private final BlockPool devicePool;
  private final BlockPool pinnedPool;
  private final BlockPool managedPool;
  private final BlockingCopies copies;

  CudaDevice(int ordinal) {
    this.ordinal = ordinal;
    context = new DeviceContext(ordinal);
    sharesManagedMemory = attribute(Cudart.cudaDevAttrConcurrentManagedAccess()) != 0;
    Executor freeing = BackgroundThread.named("ucx-java-cuda-free-" + ordinal);
    long idleDeviceBytes = memory().total() / IDLE_SHARE_OF_DEVICE;
    devicePool = pool("device", Cudart::cudaMalloc, Cudart::cudaFree, idleDeviceBytes, freeing);
    pinnedPool =
        pool(
            "pinned",
            (result, size) -> Cudart.cudaHostAlloc(result, size, Cudart.cudaHostAllocPortable()),
            Cudart::cudaFreeHost,
            IDLE_HOST_BYTES,
            freeing);
    managedPool =
        pool(
            "managed",
            (result, size) -> Cudart.cudaMallocManaged(result, size, Cudart.cudaMemAttachGlobal()),
            Cudart::cudaFree,
            IDLE_HOST_BYTES,
            freeing);
    copies = new BlockingCopies(context, pinnedPool);
    CudaAccelerator.deviceStarted(ordinal, new WorkerAccess(context, pinnedPool, devicePool));
  }

  /** Returns the device's number among the visible ones. */
  public int ordinal() {
    return ordinal;
  }

  /** Returns the product's name, such as {@code "NVIDIA H200"}. */
  public String name() {
    int device = intResult(result -> Driver.cuDeviceGet(result, ordinal), "find the device");
    try (var arena = Arena.ofConfined()) {
      MemorySegment name = arena.allocate(MAX_NAME_LENGTH);
      check(Driver.cuDeviceGetName(name, MAX_NAME_LENGTH, device), "read the device's name");
      return name.getString(0);
    }
  }

  /** Returns the size of the device's memory in bytes. */
  public long totalMemory() {
    return memory().total();
  }

  /** Returns the bytes that no process has allocated. What the pool holds is not among them. */
  public long freeMemory() {
    return memory().free();
  }

  /** Opens an arena of device memory, which Java cannot touch. Cheap enough for one per message. */
  public CudaArena newArena() {
    return newArena(devicePool, MemoryKind.CUDA);
  }

  /**
   * Opens an arena of page-locked host memory, which Java reads and writes and any GPU copies at
   * full speed. Closing it costs what closing a shared arena does.
   */
  public CudaArena newPinnedArena() {
    return newArena(pinnedPool, MemoryKind.HOST);
  }

  /**
   * Opens an arena of managed memory, which moves between host and device on demand. Java may touch
   * it, except on the few devices where doing so beside a running kernel would end the process. It
   * cannot travel by cuda_ipc.
   */
  public CudaArena newManagedArena() {
    return newArena(managedPool, MemoryKind.CUDA_MANAGED);
  }

  /**
   * Copies all of {@code source} to the start of {@code target}, and returns when that is done.
   * Each may be any kind of memory, the heap included. The copy follows the work of the default
   * stream, but not that of a {@link CudaStream}.
   *
   * @throws IllegalArgumentException if the target is too small, is read-only or overlaps the
   *     source
   * @throws IllegalStateException if either segment is closed
   */
  public void copy(MemorySegment source, MemorySegment target) {
    copies.copy(source, target);
  }

  /**
   * Sets every byte of {@code target}, which may be any kind of memory, and returns when that is
   * done. Ordered like {@link #copy}.
   *
   * @throws IllegalArgumentException if the target is read-only
   * @throws IllegalStateException if the target is closed
   */
  public void fill(MemorySegment target, byte value) {
    copies.fill(target, value);
  }

  /** Creates a stream that does not wait for the default stream. The caller closes it. */
  public CudaStream newStream() {
    return CudaStream.create(context);
  }

  /**
   * Presents another library's {@code cudaStream_t} on this device; 0 is the default stream. CUDA
   * cannot check a handle: it must be a real one, and outlive the result. Closing the result leaves
   * the stream to its owner.
   */
  public CudaStream borrowStream(long handle) {
    return CudaStream.borrow(context, handle);
  }

  /** Creates an event, for ordering and timing streams. The caller closes it. */
  public CudaEvent newEvent() {
    return new CudaEvent(context);
  }

  /**
   * Runs {@code work} on the calling thread with this device's context current, as code that
   * launches kernels needs. On a virtual thread the work must not block, or it may lose the
   * context.
   */
  public void run(Runnable work) {
    context.run(work);
  }

  /** Blocks until the device has finished all the work that this process gave it. */
  public void synchronize() {
    context.run(() -> check(Cudart.cudaDeviceSynchronize(), "wait for the device"));
  }

  /** Returns the sum over this device's pools of device, pinned and managed memory. */
  public PoolUsage poolUsage() {
    return pools().stream().map(BlockPool::usage).reduce(PoolUsage::plus).orElseThrow();
  }

  /**
   * Sets how much idle memory each pool keeps; the excess is freed in the background. The default
   * is a sixteenth of the device for device memory, and 512 MiB each for pinned and managed memory.
   *
   * @throws IllegalArgumentException if the limit is negative
   */
  public void limitIdleMemory(long bytes) {
    if (bytes < 0) {
      throw new IllegalArgumentException("The idle limit is negative: " + bytes);
    }
    pools().forEach(pool -> pool.idleLimit(bytes));
  }

  /** Returns all idle memory to CUDA, which blocks until the device is idle too. */
  public void freeIdleMemory() {
    pools().forEach(pool -> pool.trim(0));
  }

  @Override
  public String toString() {
    return "CUDA device " + ordinal;
  }

  boolean isAccessibleFromJava(MemoryKind kind) {
    return kind == MemoryKind.HOST || (kind == MemoryKind.CUDA_MANAGED && sharesManagedMemory);
  }

  private CudaArena newArena(BlockPool pool, MemoryKind kind) {
    return new CudaArena(pool, kind, isAccessibleFromJava(kind), copies::copy);
  }

  private List<BlockPool> pools() {
    return List.of(devicePool, pinnedPool, managedPool);
  }

  private BlockPool pool(
      String kind,
      ToIntBiFunction<MemorySegment, Long> allocate,
      ToIntFunction<MemorySegment> free,
      long idleLimit,
      Executor freeing) {
    return new BlockPool(
        size -> {
          String action = "allocate %d bytes of %s memory on %s".formatted(size, kind, this);
          return context.call(() -> addressResult(out -> allocate.applyAsInt(out, size), action));
        },
        (address, size) -> {
          UnseenFrees.report(address, size);
          context.run(
              () -> check(free.applyAsInt(MemorySegment.ofAddress(address)), "free memory"));
        },
        idleLimit,
        freeing);
  }

  private int attribute(int attribute) {
    return intResult(
        result -> Cudart.cudaDeviceGetAttribute(result, attribute, ordinal), "query the device");
  }

  private Memory memory() {
    try (var arena = Arena.ofConfined()) {
      MemorySegment free = arena.allocate(JAVA_LONG);
      MemorySegment total = arena.allocate(JAVA_LONG);
      context.run(() -> check(Cudart.cudaMemGetInfo(free, total), "measure the device's memory"));
      return new Memory(free.get(JAVA_LONG, 0), total.get(JAVA_LONG, 0));
    }
  }
}
