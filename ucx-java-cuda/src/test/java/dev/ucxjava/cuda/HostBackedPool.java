package dev.ucxjava.cuda;

import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.ArrayDeque;
import java.util.Map;
import java.util.Queue;
import java.util.concurrent.ConcurrentHashMap;

/** A pool over a limited amount of host memory, for the logic that needs no GPU. */
final class HostBackedPool {
  private final long capacity;
  private final Map<Long, MemorySegment> allocated = new ConcurrentHashMap<>();
  private final Queue<Runnable> background = new ArrayDeque<>();
  final BlockPool pool;

  HostBackedPool(long capacity, long idleLimit) {
    this.capacity = capacity;
    pool =
        new BlockPool(
            this::allocate, (address, _) -> allocated.remove(address), idleLimit, background::add);
  }

  long allocatedBytes() {
    return allocated.values().stream().mapToLong(MemorySegment::byteSize).sum();
  }

  void runBackgroundWork() {
    background.forEach(Runnable::run);
    background.clear();
  }

  private long allocate(long size) {
    if (allocatedBytes() + size > capacity) {
      throw new CudaException("out of memory", CudaCalls.OUT_OF_MEMORY);
    }
    MemorySegment memory = Arena.ofAuto().allocate(size, BlockPool.ALIGNMENT);
    allocated.put(memory.address(), memory);
    return memory.address();
  }
}
