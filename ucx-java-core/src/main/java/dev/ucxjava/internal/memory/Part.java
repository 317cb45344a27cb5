package dev.ucxjava.internal.memory;

import java.lang.foreign.MemorySegment;
import java.util.ArrayList;
import java.util.List;

/**
 * Bytes to send, in retained memory. Nothing about the segment can fail any more, so a series of
 * parts never breaks off halfway.
 */
public record Part(MemorySegment segment, long offset, long size, MemoryOwner memory) {
  /** Cuts the segments into parts of at most that size. An empty segment gives none. */
  public static List<Part> of(Payloads payloads, List<MemorySegment> segments, long mostBytes) {
    List<Part> parts = new ArrayList<>();
    try {
      for (MemorySegment segment : segments) {
        for (long offset = 0; offset < segment.byteSize(); ) {
          Part part =
              of(payloads, segment, offset, Math.min(mostBytes, segment.byteSize() - offset));
          parts.add(part);
          offset += part.size;
        }
      }
    } catch (RuntimeException | Error e) {
      MemoryOwner.releaseAfter(e, parts.stream().map(Part::memory).iterator(), Runnable::run);
      throw e;
    }
    return parts;
  }

  /** That range of the segment as one part. */
  public static Part of(Payloads payloads, MemorySegment segment, long offset, long size) {
    MemoryOwner memory = payloads.forSending(segment, offset, size);
    return new Part(
        segment, offset, size, memory != null ? memory : payloads.copyOf(segment, offset, size));
  }
}
