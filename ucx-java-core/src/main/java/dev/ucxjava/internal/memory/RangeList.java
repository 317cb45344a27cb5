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
    int[] order = IntStream.range(0, count).toArray();
    if (byRemote != null) {
      disjoint.add(Column.REMOTE);
      order = byRemote;
    }
    if (byLocal != null) {
      disjoint.add(Column.LOCAL);
      order = byLocal;
    }
    return tableOf(order, disjoint);
  }

  /** The indexes of the ranges by ascending start, or null if two overlap. */
  private int @Nullable [] orderIfDisjoint(long[] starts) {
    long[] sorted = Arrays.copyOf(starts, count);
    Arrays.sort(sorted);
    int[] order = new int[count];
    for (int i = 0; i < count; i++) {
      int rank = Arrays.binarySearch(sorted, starts[i]);
      if ((rank > 0 && sorted[rank - 1] == starts[i])
          || (rank + 1 < count && sorted[rank + 1] < starts[i] + lengths[i])) {
        return null;
      }
      order[rank] = i;
    }
    return order;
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
