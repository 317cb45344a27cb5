package dev.ucxjava.cuda;

import dev.ucxjava.cuda.internal.DeviceAccess;
import dev.ucxjava.internal.memory.Accelerator.HostBuffer;
import java.lang.foreign.MemorySegment;
import java.util.concurrent.atomic.AtomicLong;
import org.jspecify.annotations.Nullable;

/**
 * What workers do with a device. They hold their locks meanwhile, so none of it awaits a kernel.
 */
final class WorkerAccess implements DeviceAccess {
  private static final long MOST_PINNED = 256L << 20;

  private final DeviceContext context;
  private final BlockPool pinnedPool;
  private final MemorySegment stream;
  private final AtomicLong pinnedBytes = new AtomicLong();

  WorkerAccess(DeviceContext context, BlockPool pinnedPool) {
    this.context = context;
    this.pinnedPool = pinnedPool;
    stream = MemorySegment.ofAddress(CudaStream.newHandle(context));
  }

  @Override
  public void attachThread() {
    try {
      context.attachIfNone();
    } catch (CudaException expected) {
      // UCX's next call fails for the same reason, and fails its operation.
    }
  }

  @Override
  public boolean copy(long source, long target, long size) {
    try {
      context.run(() -> BlockingCopies.copyAndWait(source, target, size, stream));
      return true;
    } catch (CudaException e) {
      return false;
    }
  }

  @Override
  public @Nullable HostBuffer takeHostBuffer(long size) {
    try {
      if (pinnedBytes.addAndGet(size) <= MOST_PINNED) {
        BlockPool.Block block = pinnedPool.take(size);
        return new HostBuffer(block.address(), () -> giveBack(block, size));
      }
    } catch (CudaException expected) {
      // The message can travel without.
    }
    pinnedBytes.addAndGet(-size);
    return null;
  }

  private void giveBack(BlockPool.Block block, long size) {
    pinnedPool.giveBack(block);
    pinnedBytes.addAndGet(-size);
  }
}
