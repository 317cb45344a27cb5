// Copies the ranges of a RangeTable. After a change, run native-headers/generate-ptx.
//
// The ranges are thought of as laid end to end, and each warp takes an equal tile of that. So the
// work is even whatever their sizes, and a part of it can go to or from a window on the host.

using u64 = unsigned long long;

// RangeKernel and RangeTable have the same numbers.
constexpr u64 TILE = 4096;
constexpr unsigned WARP = 32;
constexpr unsigned WORDS_PER_ROW = 3;

// Loads that a thread has in flight before its first store.
constexpr unsigned BATCH = 4;

// The two addresses must be equally far from a multiple of the word's size.
template <typename Word>
__device__ void copy_as(const char *from, char *to, unsigned size, unsigned lane) {
  unsigned head = min(size, (unsigned)(-(u64)to % sizeof(Word)));
  unsigned words = (size - head) / sizeof(Word);
  unsigned tail = head + words * sizeof(Word);
  if (lane < head) {
    to[lane] = from[lane];
  }
  if (tail + lane < size) {
    to[tail + lane] = from[tail + lane];
  }
  const Word *source = (const Word *)(from + head);
  Word *target = (Word *)(to + head);
#pragma unroll 1
  for (unsigned first = lane; first < words; first += BATCH * WARP) {
    Word held[BATCH] = {};
    for (unsigned i = 0; i < BATCH; i++) {
      if (first + i * WARP < words) {
        held[i] = source[first + i * WARP];
      }
    }
    for (unsigned i = 0; i < BATCH; i++) {
      if (first + i * WARP < words) {
        target[first + i * WARP] = held[i];
      }
    }
  }
}

// The first word of a row is its packed offset, and the row after the last has only that.
extern "C" __global__ void copy_ranges(const u64 *__restrict__ rows, u64 count, u64 begin, u64 end,
                                       const char *source, u64 source_column, char *target,
                                       u64 target_column) {
  unsigned lane = threadIdx.x % WARP;
  u64 at = begin + ((u64)blockIdx.x * blockDim.x + threadIdx.x) / WARP * TILE;
  if (at >= end) {
    return;
  }
  u64 stop = min(at + TILE, end);

  u64 low = 0;
  for (u64 high = count; high - low > 1;) {
    u64 middle = (low + high) / 2;
    if (rows[middle * WORDS_PER_ROW] <= at) {
      low = middle;
    } else {
      high = middle;
    }
  }

  for (const u64 *row = rows + low * WORDS_PER_ROW; at < stop; row += WORDS_PER_ROW) {
    u64 skipped = at - row[0];
    unsigned size = min(row[WORDS_PER_ROW], stop) - at;
    const char *from = source + (row[source_column] + skipped);
    char *to = target + (row[target_column] + skipped);
    u64 skew = (u64)from ^ (u64)to;
    if (skew % sizeof(uint4) == 0) {
      copy_as<uint4>(from, to, size, lane);
    } else if (skew % sizeof(unsigned) == 0) {
      copy_as<unsigned>(from, to, size, lane);
    } else {
      copy_as<char>(from, to, size, lane);
    }
    at += size;
  }
}
