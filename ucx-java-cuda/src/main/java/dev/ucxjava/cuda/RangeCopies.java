package dev.ucxjava.cuda;

import static dev.ucxjava.cuda.CudaCalls.addressResult;
import static dev.ucxjava.cuda.CudaCalls.check;

import dev.ucxjava.cuda.internal.bindings.cudart.Cudart;
import dev.ucxjava.internal.memory.DeviceCopy;
import dev.ucxjava.internal.memory.RangeCopy;
import dev.ucxjava.internal.memory.RangeTable;
import java.lang.foreign.MemorySegment;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.function.IntSupplier;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Starts workers' copies on one device, each with an event that tells of its end. For any thread.
 */
final class RangeCopies {
  private static final Logger LOG = LoggerFactory.getLogger(RangeCopies.class);

  private final DeviceContext context;
  private final BlockPool pinnedPool;
  private final BlockPool devicePool;
  private final @Nullable RangeKernel kernel;
  private final Queue<MemorySegment> spareEvents = new ConcurrentLinkedQueue<>();

  RangeCopies(DeviceContext context, BlockPool pinnedPool, BlockPool devicePool) {
    this.context = context;
    this.pinnedPool = pinnedPool;
    this.devicePool = devicePool;
    this.kernel = load(context);
  }

  /** Without the kernel, or for one range, it is CUDA's copy for each range. Does not throw. */
  DeviceCopy start(RangeCopy copy, boolean kernelReaches, MemorySegment stream) {
    Running running = new Running();
    try {
      int first = copy.table().rowAt(copy.begin());
      int count = copy.table().rowAt(copy.end() - 1) - first + 1;
      if (kernel != null && kernelReaches && count > 1) {
        running.launch(kernel, copy, first, count, stream);
      } else {
        context.run(() -> copy.forEach((from, to, size) -> queueCopy(from, to, size, stream)));
      }
      context.run(() -> running.mark(stream));
      return running;
    } catch (CudaException e) {
      LOG.warn("A copy of GPU memory failed", e);
      // What was queued must not outlast its memory.
      var _ = succeeds(() -> Cudart.cudaStreamSynchronize(stream));
      running.giveBack();
      return DeviceCopy.FAILED;
    }
  }

  private static void queueCopy(long from, long to, long size, MemorySegment stream) {
    check(
        Cudart.cudaMemcpyAsync(
            MemorySegment.ofAddress(to),
            MemorySegment.ofAddress(from),
            size,
            Cudart.cudaMemcpyDefault(),
            stream),
        "queue a copy");
  }

  private boolean succeeds(IntSupplier wait) {
    try {
      context.run(() -> check(wait.getAsInt(), "finish a copy"));
      return true;
    } catch (CudaException e) {
      return false;
    }
  }

  /**
   * As the device starts, since later a worker would wait under its lock for the user's kernels.
   */
  private static @Nullable RangeKernel load(DeviceContext context) {
    try {
      return context.call(RangeKernel::new);
    } catch (CudaException e) {
      LOG.warn("Ranges of GPU memory will be copied one by one: {}", e.getMessage());
      return null;
    }
  }

  private final class Running implements DeviceCopy {
    private BlockPool.@Nullable Block rowsOnHost;
    private BlockPool.@Nullable Block rowsOnDevice;
    private MemorySegment end = MemorySegment.NULL;

    void launch(RangeKernel loaded, RangeCopy copy, int first, int count, MemorySegment stream) {
      long size = (count + 1L) * RangeTable.WORDS_PER_ROW * Long.BYTES;
      rowsOnHost = pinnedPool.take(size);
      rowsOnDevice = devicePool.take(size);
      long from = rowsOnHost.address();
      long rows = rowsOnDevice.address();
      copy.table().writeRows(first, count + 1, from);
      context.run(
          () -> {
            queueCopy(from, rows, size, stream);
            loaded.launch(copy, rows, count, stream);
          });
    }

    void mark(MemorySegment stream) {
      MemorySegment spare = spareEvents.poll();
      end =
          spare != null
              ? spare
              : MemorySegment.ofAddress(
                  addressResult(
                      out -> Cudart.cudaEventCreateWithFlags(out, Cudart.cudaEventDisableTiming()),
                      "create an event"));
      check(Cudart.cudaEventRecord(end, stream), "mark the stream");
    }

    @Override
    public boolean isOver() {
      try {
        return context.call(() -> Cudart.cudaEventQuery(end)) != Cudart.cudaErrorNotReady();
      } catch (CudaException e) {
        return true;
      }
    }

    @Override
    public boolean finish() {
      boolean copied = succeeds(() -> Cudart.cudaEventSynchronize(end));
      giveBack();
      return copied;
    }

    void giveBack() {
      if (rowsOnHost != null) {
        pinnedPool.giveBack(rowsOnHost);
      }
      if (rowsOnDevice != null) {
        devicePool.giveBack(rowsOnDevice);
      }
      if (end.address() != 0) {
        spareEvents.add(end);
      }
    }
  }
}
