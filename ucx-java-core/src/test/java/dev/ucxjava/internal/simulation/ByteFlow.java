package dev.ucxjava.internal.simulation;

import dev.ucxjava.internal.os.NativeMemory;
import java.lang.foreign.MemorySegment;
import java.util.ArrayDeque;

/** The bytes that are under way in one direction of a link. */
final class ByteFlow {
  /** Nothing moves, and no news of an end either. */
  boolean stalled;

  boolean isCut;
  boolean writerLeft;
  boolean readerLeft;

  private final ArrayDeque<MemorySegment> writes = new ArrayDeque<>();
  private final long capacity;
  private long size;

  ByteFlow(long capacity) {
    this.capacity = capacity;
  }

  /** Whether the writer can tell that nobody will read. */
  boolean isRefused() {
    return !stalled && (isCut || readerLeft);
  }

  /** Whether the reader can tell that nothing more will come. */
  boolean isAtEnd() {
    return !stalled && size == 0 && (isCut || writerLeft);
  }

  long room() {
    return Math.max(0, capacity - size);
  }

  long readable() {
    return stalled ? 0 : size;
  }

  void write(long address, long count) {
    if (!isCut && !readerLeft) {
      writes.add(MemorySegment.ofArray(new byte[(int) count]));
      NativeMemory.read(address, writes.getLast(), count);
      size += count;
    }
  }

  void read(long address, long count) {
    size -= count;
    for (long done = 0; done < count; ) {
      MemorySegment first = writes.remove();
      long length = Math.min(first.byteSize(), count - done);
      NativeMemory.write(first, 0, address + done, length);
      done += length;
      if (length < first.byteSize()) {
        writes.addFirst(first.asSlice(length));
      }
    }
  }

  /** Ends it, and loses any number of the newest writes. */
  void cut(Dice dice) {
    isCut = true;
    for (int lost = dice.below(writes.size() + 1); lost > 0; lost--) {
      size -= writes.removeLast().byteSize();
    }
  }
}
