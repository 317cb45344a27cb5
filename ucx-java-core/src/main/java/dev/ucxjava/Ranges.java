package dev.ucxjava;

import dev.ucxjava.internal.memory.RangeList;
import dev.ucxjava.internal.memory.RangeTable;

/**
 * Pairs of ranges, one in a {@link RemoteRegion} and one in a local segment, that a single get or
 * put moves. It is immutable: sort and check once, and use it with any region, from any thread.
 *
 * <p>Ranges may have any size and alignment, and are copied in any order. They may overlap in the
 * source, but a get refuses those that overlap locally, and a put those that overlap in the region.
 */
public final class Ranges {
  final RangeTable table;

  private Ranges(RangeTable table) {
    this.table = table;
  }

  /**
   * Pairs page {@code remotePages[i]} of the region with page {@code localPages[i]} of the segment.
   *
   * @throws IllegalArgumentException if the arrays differ in length, a page is negative, or the
   *     page size is not positive
   */
  public static Ranges pages(long pageSize, int[] remotePages, int[] localPages) {
    if (pageSize < 1) {
      throw new IllegalArgumentException("a page cannot have " + pageSize + " bytes");
    }
    if (remotePages.length != localPages.length) {
      throw new IllegalArgumentException(
          remotePages.length
              + " remote pages cannot pair with "
              + localPages.length
              + " local ones");
    }
    Builder builder = builder();
    for (int i = 0; i < remotePages.length; i++) {
      builder.add(offsetOf(remotePages[i], pageSize), offsetOf(localPages[i], pageSize), pageSize);
    }
    return builder.build();
  }

  /** Starts a list of ranges of any sizes. */
  public static Builder builder() {
    return new Builder();
  }

  /** How many ranges are left once those that adjoin on both sides have been merged. */
  public int count() {
    return table.count();
  }

  /** The bytes of all ranges together. */
  public long byteSize() {
    return table.size();
  }

  @Override
  public String toString() {
    return "Ranges[" + table + "]";
  }

  private static long offsetOf(int page, long pageSize) {
    if (page < 0 || page > Long.MAX_VALUE / pageSize) {
      throw new IllegalArgumentException("there is no page " + page + " of " + pageSize + " bytes");
    }
    return page * pageSize;
  }

  /** Collects ranges. For one thread at a time. */
  public static final class Builder {
    private final RangeList list = new RangeList();

    private Builder() {}

    /**
     * Adds {@code size} bytes at those offsets in the region and in the local segment.
     *
     * @throws IllegalArgumentException if a number is negative, or a sum does not fit a long
     */
    public Builder add(long remoteOffset, long localOffset, long size) {
      list.add(remoteOffset, localOffset, size);
      return this;
    }

    /** The ranges added so far. The builder may go on. */
    public Ranges build() {
      return new Ranges(list.merged());
    }
  }
}
