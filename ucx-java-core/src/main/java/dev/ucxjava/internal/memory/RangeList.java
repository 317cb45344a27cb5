package dev.ucxjava.internal.memory;

import dev.ucxjava.internal.memory.RangeTable.Column;
import java.util.Arrays;
import java.util.EnumSet;
import java.util.Set;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** Ranges as they are given, from which a {@link RangeTable} is made. For one thread at a time. */
public final class RangeList {
  private long[] remote = new long[16];
  private long[] local = new long[16];
  private long[] lengths = new long[16];
  private int count;
  private long size;

  /** Whether {@link #add} would take it. */
  public boolean admits(long remoteOffset, long localOffset, long length) {
    return (remoteOffset | localOffset | length) >= 0
        && ((remoteOffset + length) | (localOffset + length) | (size + length)) >= 0;
  }

  /** Adds a range, unless it is empty. */
  public void add(long remoteOffset, long localOffset, long length) {
    if (!admits(remoteOffset, localOffset, length)) {
      throw new IllegalArgumentException(
          "there is no range of %d bytes at remote offset %d and local offset %d"
              .formatted(length, remoteOffset, localOffset));
    }
    if (length == 0) {
      return;
    }
    if (count == lengths.length) {
      remote = Arrays.copyOf(remote, 2 * count);
      local = Arrays.copyOf(local, 2 * count);
      lengths = Arrays.copyOf(lengths, 2 * count);
    }
    remote[count] = remoteOffset;
    local[count] = localOffset;
    lengths[count++] = length;
    size += length;
  }

  /** The ranges in their own order, unchecked for overlap. */
  public RangeTable asGiven() {
    return tableOf(IntStream.range(0, count).toArray(), Set.of());
  }

  /** The ranges in the order of a side on which they do not overlap, so that neighbours meet. */
  public RangeTable merged() {
    int[] byLocal = orderIfDisjoint(local);
    int[] byRemote = orderIfDisjoint(remote);
    Set<Column> disjoint = EnumSet.noneOf(Column.class);
    if (byRemote != null) {
      disjoint.add(Column.REMOTE);
    }
    if (byLocal != null) {
      disjoint.add(Column.LOCAL);
    }
    int[] order = byLocal != null ? byLocal : byRemote;
    return order == null ? asGiven() : tableOf(order, disjoint);
  }

  /** The indexes of the ranges by ascending start, or null if two overlap. */
  private int @Nullable [] orderIfDisjoint(long[] starts) {
    int[] order = orderOf(starts);
    for (int rank = 1; rank < count; rank++) {
      int before = order[rank - 1];
      if (starts[before] + lengths[before] > starts[order[rank]]) {
        return null;
      }
    }
    return order;
  }

  /**
   * A radix sort over the bits in use, which are few for pages. The JDK's sort of a page table
   * takes ten times as long as a GPU needs to copy the pages.
   */
  private int[] orderOf(long[] starts) {
    long bitsInUse = 0;
    for (int i = 0; i < count; i++) {
      bitsInUse |= starts[i];
    }
    int[] order = IntStream.range(0, count).toArray();
    int[] next = new int[count];
    int end = Long.SIZE - Long.numberOfLeadingZeros(bitsInUse);
    for (int shift = Long.numberOfTrailingZeros(bitsInUse); shift < end; shift += Byte.SIZE) {
      int[] places = new int[(1 << Byte.SIZE) + 1];
      for (int i = 0; i < count; i++) {
        places[digit(starts[i], shift) + 1]++;
      }
      for (int digit = 1; digit < places.length; digit++) {
        places[digit] += places[digit - 1];
      }
      for (int i : order) {
        next[places[digit(starts[i], shift)]++] = i;
      }
      int[] spare = order;
      order = next;
      next = spare;
    }
    return order;
  }

  private static int digit(long number, int shift) {
    return (int) (number >>> shift) & 0xff;
  }

  private RangeTable tableOf(int[] order, Set<Column> disjoint) {
    long[] words = new long[(count + 1) * RangeTable.WORDS_PER_ROW];
    int used = 0;
    long packed = 0;
    long remoteEnd = -1;
    long localEnd = -1;
    for (int i : order) {
      if (remote[i] != remoteEnd || local[i] != localEnd) {
        words[used++] = packed;
        words[used++] = remote[i];
        words[used++] = local[i];
      }
      packed += lengths[i];
      remoteEnd = remote[i] + lengths[i];
      localEnd = local[i] + lengths[i];
    }
    words[used] = packed;
    return new RangeTable(words, 0, used / RangeTable.WORDS_PER_ROW, disjoint);
  }
}
