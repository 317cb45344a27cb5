package dev.ucxjava.internal.lane.framed;

import dev.ucxjava.internal.memory.RangeList;
import dev.ucxjava.internal.memory.RangeTable;
import dev.ucxjava.internal.memory.RangeTable.Column;
import dev.ucxjava.internal.os.NativeMemory;
import org.jspecify.annotations.Nullable;

/** The header of a frame that names ranges of a region: two words for each, its offset and size. */
final class RangeHeader {
  static final int MOST_RANGES = 500;

  private static final int RANGE_SIZE = 2 * Long.BYTES;

  private RangeHeader() {}

  /** Returns its size. */
  static long write(RangeTable ranges, long address) {
    for (int row = 0; row < ranges.count(); row++) {
      long at = address + (long) row * RANGE_SIZE;
      NativeMemory.putLong(at, ranges.offset(row, Column.REMOTE));
      NativeMemory.putLong(at + Long.BYTES, ranges.length(row));
    }
    return (long) ranges.count() * RANGE_SIZE;
  }

  /** Null unless it holds ranges, none of them empty, that add up to the size of the body. */
  static @Nullable RangeTable read(long address, int size, long bodySize) {
    if (size == 0 || size % RANGE_SIZE != 0 || size > MOST_RANGES * RANGE_SIZE) {
      return null;
    }
    RangeList list = new RangeList();
    for (long at = address; at < address + size; at += RANGE_SIZE) {
      long offset = NativeMemory.getLong(at);
      long length = NativeMemory.getLong(at + Long.BYTES);
      if (length == 0 || !list.admits(offset, 0, length)) {
        return null;
      }
      list.add(offset, 0, length);
    }
    RangeTable ranges = list.asGiven();
    return ranges.size() == bodySize ? ranges : null;
  }
}
