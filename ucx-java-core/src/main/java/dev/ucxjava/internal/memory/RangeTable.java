package dev.ucxjava.internal.memory;

import static java.lang.foreign.ValueLayout.JAVA_LONG;

import dev.ucxjava.internal.os.NativeMemory;
import java.lang.foreign.MemorySegment;
import java.util.Set;

/**
 * Ranges that are not empty, each a row of three offsets. A last row holds only the packed offset
 * at which they end. The kernel of ucx-java-cuda reads rows in this form. Immutable.
 */
public final class RangeTable {
  public static final int WORDS_PER_ROW = 3;

  /** Where a range lies. */
  public enum Column {
    /** Among all of them, laid end to end. */
    PACKED(0),
    REMOTE(1),
    LOCAL(2);

    /** Its place in a row. */
    public final int word;

    Column(int word) {
      this.word = word;
    }
  }

  private final long[] words;
  private final int first;
  private final int count;
  private final Set<Column> disjoint;
  private final long[] ends = new long[WORDS_PER_ROW];

  RangeTable(long[] words, int first, int count, Set<Column> disjoint) {
    this.words = words;
    this.first = first;
    this.count = count;
    this.disjoint = disjoint;
    ends[Column.PACKED.word] = offset(count, Column.PACKED);
    for (int row = 0; row < count; row++) {
      extend(row, Column.REMOTE);
      extend(row, Column.LOCAL);
    }
  }

  /** One range, at the start of the local memory. */
  public static RangeTable of(long remoteOffset, long size) {
    return new RangeTable(new long[] {0, remoteOffset, 0, size, 0, 0}, 0, 1, Set.of());
  }

  public int count() {
    return count;
  }

  public long size() {
    return end(Column.PACKED) - offset(0, Column.PACKED);
  }

  public long offset(int row, Column column) {
    return words[(first + row) * WORDS_PER_ROW + column.word];
  }

  public long length(int row) {
    return offset(row + 1, Column.PACKED) - offset(row, Column.PACKED);
  }

  /** The offset after the last byte of any range. */
  public long end(Column column) {
    return ends[column.word];
  }

  /** Whether it is known that no two ranges overlap there. */
  public boolean isDisjoint(Column column) {
    return disjoint.contains(column);
  }

  /** The row that holds the byte with that packed offset. */
  public int rowAt(long packed) {
    int low = 0;
    for (int high = count; high - low > 1; ) {
      int middle = (low + high) >>> 1;
      if (offset(middle, Column.PACKED) <= packed) {
        low = middle;
      } else {
        high = middle;
      }
    }
    return low;
  }

  /** Some of the rows, with their offsets unchanged. */
  public RangeTable slice(int from, int to) {
    return new RangeTable(words, first + from, to - from, disjoint);
  }

  /** The same, for local memory that holds the ranges end to end. */
  public RangeTable packedLocally() {
    long[] copy = words.clone();
    for (int row = 0; row < copy.length; row += WORDS_PER_ROW) {
      copy[row + Column.LOCAL.word] = copy[row + Column.PACKED.word];
    }
    return new RangeTable(copy, first, count, disjoint);
  }

  /** Copies the local ranges of a segment to host memory, end to end. */
  public void gather(MemorySegment local, long to) {
    for (int row = 0; row < count; row++) {
      NativeMemory.write(
          local, offset(row, Column.LOCAL), to + offset(row, Column.PACKED), length(row));
    }
  }

  /** The reverse of {@link #gather}. */
  public void scatter(long from, MemorySegment local) {
    for (int row = 0; row < count; row++) {
      MemorySegment.copy(
          NativeMemory.ALL,
          from + offset(row, Column.PACKED),
          local,
          offset(row, Column.LOCAL),
          length(row));
    }
  }

  /** Writes so many rows, as they are, to that address. */
  public void writeRows(int from, int rows, long address) {
    MemorySegment.copy(
        words,
        (first + from) * WORDS_PER_ROW,
        NativeMemory.ALL,
        JAVA_LONG,
        address,
        rows * WORDS_PER_ROW);
  }

  @Override
  public String toString() {
    return size() + " bytes in " + count + (count == 1 ? " range" : " ranges");
  }

  private void extend(int row, Column column) {
    ends[column.word] = Math.max(end(column), offset(row, column) + length(row));
  }
}
