package dev.ucxjava.internal.memory;

import dev.ucxjava.internal.os.NativeMemory;
import dev.ucxjava.internal.os.SharedSegment;
import java.util.Arrays;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Objects;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/**
 * The process's memory that its neighbours can attach: a few large System V segments, cut into runs
 * of pages. They stay attached for good, so that no address ever becomes invalid. For any thread.
 */
public final class SharedPages {
  /** The largest page size of any Linux platform. */
  static final long PAGE = 64 << 10;

  /** From this size a message is better read in place than carried by a queue. */
  public static final long SMALLEST_WORTH_SHARING = 16 << 10;

  private static final long SEGMENT_SIZE = 256 << 20;

  /** A host has only 4,096, and UCX needs some for each neighbour. */
  private static final int MOST_SEGMENTS = 64;

  private static volatile Span[] spans = {};

  /** A segment, and its free runs by their addresses. */
  private record Span(SharedSegment segment, NavigableMap<Long, Long> free) {}

  private SharedPages() {}

  /** The segment that holds all of those bytes, if one does. */
  public static @Nullable SharedSegment segmentOf(long address, long size) {
    Span span = spanOf(address, size);
    return span == null ? null : span.segment;
  }

  /** Zeroed pages, or 0 if the host has no shared memory to spare. */
  static synchronized long allocate(long size) {
    long wanted = wholePages(size);
    for (Span span : spans) {
      long address = cut(span.free, wanted);
      if (address != 0) {
        return address;
      }
    }
    Span fresh = spans.length < MOST_SEGMENTS ? addSpan(Math.max(wanted, SEGMENT_SIZE)) : null;
    return fresh == null ? 0 : cut(fresh.free, wanted);
  }

  static void free(long address, long size) {
    long start = address;
    long end = address + wholePages(size);
    NativeMemory.removePages(start, end - start);
    synchronized (SharedPages.class) {
      NavigableMap<Long, Long> free = Objects.requireNonNull(spanOf(address, size)).free;
      Map.Entry<Long, Long> before = free.floorEntry(start);
      if (before != null && before.getValue() == start) {
        start = before.getKey();
      }
      Long after = free.remove(end);
      free.put(start, after == null ? end : after);
    }
  }

  static long wholePages(long size) {
    return (size + PAGE - 1) & -PAGE;
  }

  private static @Nullable Span spanOf(long address, long size) {
    for (Span span : spans) {
      long offset = address - span.segment.address();
      if (offset >= 0 && size <= span.segment.size() - offset) {
        return span;
      }
    }
    return null;
  }

  private static @Nullable Span addSpan(long size) {
    SharedSegment segment = SharedSegment.create(size + PAGE);
    if (segment == null) {
      return null;
    }
    long start = wholePages(segment.address());
    Span span = new Span(segment, new TreeMap<>(Map.of(start, start + size)));
    Span[] more = Arrays.copyOf(spans, spans.length + 1);
    more[spans.length] = span;
    spans = more;
    return span;
  }

  private static long cut(NavigableMap<Long, Long> free, long size) {
    Long start =
        free.entrySet().stream()
            .filter(run -> run.getValue() - run.getKey() >= size)
            .map(Map.Entry::getKey)
            .findFirst()
            .orElse(null);
    if (start == null) {
      return 0;
    }
    long end = Objects.requireNonNull(free.remove(start));
    if (start + size < end) {
      free.put(start + size, end);
    }
    return start;
  }
}
