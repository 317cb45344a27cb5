package dev.ucxjava.cuda;

/**
 * A snapshot of a memory pool.
 *
 * @param usedBytes held by open arenas and by operations in flight, after rounding to block sizes
 * @param reservedBytes obtained from CUDA and not yet returned, in use or not
 * @param allocations how often the pool has asked CUDA for memory
 */
public record PoolUsage(long usedBytes, long reservedBytes, long allocations) {
  PoolUsage plus(PoolUsage other) {
    return new PoolUsage(
        usedBytes + other.usedBytes,
        reservedBytes + other.reservedBytes,
        allocations + other.allocations);
  }
}
