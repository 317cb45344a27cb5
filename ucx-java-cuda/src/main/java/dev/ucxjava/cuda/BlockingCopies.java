package dev.ucxjava.cuda;

import static dev.ucxjava.cuda.CudaCalls.check;

import dev.ucxjava.cuda.internal.bindings.cudart.Cudart;
import java.lang.foreign.MemorySegment;

/**
 * Copies and fills that are complete on return. They use the thread's own stream and wait for it,
 * because {@code cudaMemcpy} and {@code cudaMemset} may return early.
 */
final class BlockingCopies {
  private static final long STAGING_SIZE = 2L << 20;

  private final DeviceContext context;
  private final BlockPool pinnedPool;

  BlockingCopies(DeviceContext context, BlockPool pinnedPool) {
    this.context = context;
    this.pinnedPool = pinnedPool;
  }

  void copy(MemorySegment source, MemorySegment target) {
    Lease.checkCopy(source, target);
    long size = source.byteSize();
    try (var from = Lease.duringCall(source);
        var to = Lease.duringCall(target)) {
      if (size == 0) {
        return;
      }
      if (!from.isOnDevice() && !to.isOnDevice()) {
        target.copyFrom(source);
      } else if (from.isOwned() && to.isOwned()) {
        copyAndWait(source.address(), target.address(), size);
      } else {
        copyThroughPinned(source, target, from.isOnDevice());
      }
    }
  }

  void fill(MemorySegment target, byte value) {
    Lease.checkWritable(target);
    try (var to = Lease.duringCall(target)) {
      if (!to.isOnDevice()) {
        target.fill(value);
        return;
      }
      context.run(
          () -> {
            MemorySegment stream = Cudart.cudaStreamPerThread();
            check(Cudart.cudaMemsetAsync(to.pointer(), value, target.byteSize(), stream), "fill");
            check(Cudart.cudaStreamSynchronize(stream), "fill");
          });
    }
  }

  // The heap has no address to give CUDA, and a foreign arena could close before the stream is
  // done. CUDA would stage pageable memory in the same way.
  private void copyThroughPinned(MemorySegment source, MemorySegment target, boolean download) {
    long size = source.byteSize();
    BlockPool.Block block = pinnedPool.take(Math.min(size, STAGING_SIZE));
    try {
      for (long offset = 0; offset < size; offset += STAGING_SIZE) {
        long length = Math.min(size - offset, STAGING_SIZE);
        MemorySegment staging = MemorySegment.ofAddress(block.address()).reinterpret(length);
        if (download) {
          copyAndWait(source.address() + offset, block.address(), length);
          MemorySegment.copy(staging, 0, target, offset, length);
        } else {
          MemorySegment.copy(source, offset, staging, 0, length);
          copyAndWait(block.address(), target.address() + offset, length);
        }
      }
    } finally {
      pinnedPool.giveBack(block);
    }
  }

  private void copyAndWait(long source, long target, long size) {
    context.run(() -> copyAndWait(source, target, size, Cudart.cudaStreamPerThread()));
  }

  /** Needs the stream's context to be current. */
  static void copyAndWait(long source, long target, long size, MemorySegment stream) {
    check(
        Cudart.cudaMemcpyAsync(
            MemorySegment.ofAddress(target),
            MemorySegment.ofAddress(source),
            size,
            Cudart.cudaMemcpyDefault(),
            stream),
        "copy");
    check(Cudart.cudaStreamSynchronize(stream), "copy");
  }
}
