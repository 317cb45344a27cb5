package dev.ucxjava.testing;

import dev.ucxjava.Ranges;
import java.lang.foreign.MemorySegment;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Random;
import java.util.stream.IntStream;

/**
 * Ranges that overlap on neither side, in memory of one size, and a model of what moving them does.
 */
@SuppressWarnings("ArrayRecordComponent")
public record Layout(int[] remote, int[] local, int[] lengths, int size) {
  /**
   * Ranges of up to that length and of every alignment, with gaps, in another order on each side.
   */
  public static Layout random(long seed, int count, int longest) {
    Random random = new Random(seed);
    int[] lengths =
        IntStream.range(0, count).map(i -> 1 + random.nextInt(i % 3 == 0 ? 40 : longest)).toArray();
    int size = IntStream.of(lengths).sum() + 16 * count;
    return new Layout(place(lengths, 16, random), place(lengths, 16, random), lengths, size);
  }

  /** Pages that fill the memory, in another order on each side. */
  public static Layout pages(long seed, int count, int pageSize) {
    Random random = new Random(seed);
    int[] lengths = IntStream.range(0, count).map(_ -> pageSize).toArray();
    return new Layout(
        place(lengths, 1, random), place(lengths, 1, random), lengths, count * pageSize);
  }

  public Ranges ranges() {
    Ranges.Builder builder = Ranges.builder();
    for (int i = 0; i < lengths.length; i++) {
      builder.add(remote[i], local[i], lengths[i]);
    }
    return builder.build();
  }

  /** Does a get between host segments, and returns the local one. */
  public MemorySegment afterGet(MemorySegment region, MemorySegment ours) {
    for (int i = 0; i < lengths.length; i++) {
      MemorySegment.copy(region, remote[i], ours, local[i], lengths[i]);
    }
    return ours;
  }

  /** Does a put between host segments, and returns the region. */
  public MemorySegment afterPut(MemorySegment region, MemorySegment ours) {
    return new Layout(local, remote, lengths, size).afterGet(ours, region);
  }

  private static int[] place(int[] lengths, int gapBound, Random random) {
    List<Integer> order = new ArrayList<>(IntStream.range(0, lengths.length).boxed().toList());
    Collections.shuffle(order, random);
    int[] starts = new int[lengths.length];
    int end = 0;
    for (int i : order) {
      starts[i] = end + random.nextInt(gapBound);
      end = starts[i] + lengths[i];
    }
    return starts;
  }
}
