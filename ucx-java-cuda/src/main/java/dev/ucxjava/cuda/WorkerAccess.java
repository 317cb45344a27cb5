package dev.ucxjava.cuda;

import dev.ucxjava.UcxException;
import dev.ucxjava.cuda.internal.DeviceAccess;
import dev.ucxjava.internal.memory.Accelerator;
import dev.ucxjava.internal.memory.Accelerator.HostBuffer;
import dev.ucxjava.internal.memory.DeviceCopy;
import dev.ucxjava.internal.memory.MemoryKind;
import dev.ucxjava.internal.memory.RangeCopy;
import java.lang.foreign.MemorySegment;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * What workers do with a device. They hold their locks meanwhile, so its streams wait for no other,
 * and its kernels go ahead of the user's.
 */
final class WorkerAccess implements DeviceAccess {
  private static final long MOST_PINNED = 256L << 20;

  /** CUDA takes it for the most urgent that the device has. */
  private static final int TOP_PRIORITY = -100;

  private final DeviceContext context;
  private final BlockPool pinnedPool;

  private final MemorySegment stream;
  private final MemorySegment directStream;
  private final RangeCopies copies;
  private final AtomicLong pinnedBytes = new AtomicLong();

  WorkerAccess(DeviceContext context, BlockPool pinnedPool, BlockPool devicePool) {
    this.context = context;
    this.pinnedPool = pinnedPool;
    stream = MemorySegment.ofAddress(CudaStream.newHandle(context, TOP_PRIORITY));
    directStream = MemorySegment.ofAddress(CudaStream.newHandle(context, TOP_PRIORITY));
    copies = new RangeCopies(context, pinnedPool, devicePool);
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

  @Override
  public int deviceOf(long address) {
    try {
      Pointer pointer = Pointer.at(address);
      return pointer.kind() == MemoryKind.UNKNOWN ? Accelerator.NO_DEVICE : pointer.device();
    } catch (CudaException e) {
      return Accelerator.NO_DEVICE;
    }
  }

  @Override
  public <T> T call(Supplier<T> work) {
    try {
      return context.call(work);
    } catch (CudaException e) {
      throw new UcxException(String.valueOf(e.getMessage()), e);
    }
  }

  @Override
  public DeviceCopy startStaging(RangeCopy copy, boolean kernelReaches) {
    return copies.start(copy, kernelReaches, stream);
  }

  @Override
  public DeviceCopy startDirect(RangeCopy copy) {
    return copies.start(copy, true, directStream);
  }

  private void giveBack(BlockPool.Block block, long size) {
    pinnedPool.giveBack(block);
    pinnedBytes.addAndGet(-size);
  }
}
