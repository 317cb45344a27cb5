package dev.ucxjava.internal.lane.framed;

import dev.ucxjava.internal.os.NativeMemory;

/** Bytes that a reader has been given and has not read, in one piece of memory that grows. */
final class Backlog {
  private long memory;
  private long capacity;
  private long start;
  private long end;

  boolean isEmpty() {
    return start == end;
  }

  long address() {
    return memory + start;
  }

  long size() {
    return end - start;
  }

  void append(long source, long count) {
    if (end + count > capacity) {
      long kept = size();
      long wanted = Math.max(256, 2 * (kept + count));
      long larger = NativeMemory.allocateUncleared(wanted);
      capacity = wanted;
      NativeMemory.copy(address(), larger, kept);
      NativeMemory.free(memory);
      memory = larger;
      start = 0;
      end = kept;
    }
    NativeMemory.copy(source, memory + end, count);
    end += count;
  }

  void skip(long count) {
    start += count;
    if (start == end) {
      start = 0;
      end = 0;
    }
  }

  void free() {
    NativeMemory.free(memory);
    memory = 0;
    capacity = 0;
    start = 0;
    end = 0;
  }
}
