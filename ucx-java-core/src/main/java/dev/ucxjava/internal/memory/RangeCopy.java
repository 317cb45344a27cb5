package dev.ucxjava.internal.memory;

import dev.ucxjava.internal.memory.RangeTable.Column;

/**
 * A copy of those bytes of a table whose packed offsets are from {@code begin} up to {@code end}.
 */
public record RangeCopy(RangeTable table, long begin, long end, Side from, Side to) {
  /** Memory in which a column's offsets count from that address. */
  public record Side(long base, Column column) {}

  /** Copies one run of bytes between addresses. */
  public interface Mover {
    void move(long from, long to, long size);
  }

  /** All ranges, from a region that is mapped here to local memory. */
  public static RangeCopy get(RangeTable table, long region, long local) {
    return whole(table, new Side(region, Column.REMOTE), new Side(local, Column.LOCAL));
  }

  /** The reverse of {@link #get}. */
  public static RangeCopy put(RangeTable table, long region, long local) {
    return whole(table, new Side(local, Column.LOCAL), new Side(region, Column.REMOTE));
  }

  /** Does it range by range. */
  public void forEach(Mover mover) {
    long at = begin;
    for (int row = table.rowAt(begin); at < end; row++) {
      long skipped = at - table.offset(row, Column.PACKED);
      long size = Math.min(table.length(row) - skipped, end - at);
      mover.move(
          from.base + table.offset(row, from.column) + skipped,
          to.base + table.offset(row, to.column) + skipped,
          size);
      at += size;
    }
  }

  private static RangeCopy whole(RangeTable table, Side from, Side to) {
    return new RangeCopy(table, table.offset(0, Column.PACKED), table.end(Column.PACKED), from, to);
  }
}
