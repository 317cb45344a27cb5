package dev.ucxjava.internal.transfer;

import dev.ucxjava.internal.lane.Network;
import java.lang.foreign.MemorySegment;

/** Refuses the ids and headers that a lane would misread or crash on. For any thread. */
public record Limits(int maxHeaderSize) {
  private static final int MAX_ID = 0xffff;

  /** What fits the smallest segment of a peer that runs on UCX's defaults. */
  private static final int PORTABLE_HEADER_SIZE = 8000;

  public static Limits of(Network network) {
    long room = network.maxHeaderSize() - WireFormat.LONGEST_PREFIX;
    return new Limits((int) Math.min(PORTABLE_HEADER_SIZE, room));
  }

  public static void checkId(int id) {
    if (id < 0 || id > MAX_ID) {
      throw new IllegalArgumentException(
          "active message id " + id + " is outside the range 0 to " + MAX_ID);
    }
  }

  public void checkMessage(int id, MemorySegment header) {
    checkId(id);
    if (header.byteSize() > maxHeaderSize) {
      throw new IllegalArgumentException(
          "a header of "
              + header.byteSize()
              + " bytes is over the limit of "
              + maxHeaderSize
              + "; put the rest in the body");
    }
  }
}
