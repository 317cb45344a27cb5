package dev.ucxjava.internal.lane.framed;

import dev.ucxjava.internal.os.NativeMemory;
import org.jspecify.annotations.Nullable;

/** The bytes of several frames, copied together to go in one write. Its memory is taken on use. */
final class Chunk {
  private final int capacity;
  private @Nullable Scratch memory;
  private long start;
  private long end;

  Chunk(int capacity) {
    this.capacity = capacity;
  }

  /** How many bytes the pipe has yet to take. */
  long size() {
    return end - start;
  }

  long room() {
    return capacity - end;
  }

  void clear() {
    start = 0;
    end = 0;
  }

  void append(long from, long count) {
    NativeMemory.copy(from, address() + end, count);
    end += count;
  }

  void appendWord(long word) {
    NativeMemory.putLong(address() + end, word);
    end += Long.BYTES;
  }

  /** As {@link Pipe#write}. The bytes stay until they are {@linkplain #skip skipped}. */
  long writeTo(Pipe pipe, boolean more) {
    return pipe.write(address() + start, size(), memory, more);
  }

  void skip(long count) {
    start += count;
  }

  void release() {
    if (memory != null) {
      memory.release();
      memory = null;
    }
  }

  private long address() {
    if (memory == null) {
      memory = new Scratch(capacity);
    }
    return memory.address();
  }
}
