package dev.ucxjava.internal.lane.ucx;

import dev.ucxjava.internal.memory.Guard;
import dev.ucxjava.internal.os.SharedSegment;
import org.jspecify.annotations.Nullable;

/**
 * A System V segment that a neighbour keeps attached for as long as it may use a region on a
 * device. Nothing can stop that neighbour's kernels, but Linux counts the attachments, through an
 * abort or a death. So the owner knows when the memory may serve something else.
 */
record Tether(SharedSegment segment) {
  private static final long CLOSED = 1;

  /** Null if the system has no segment to spare. */
  static @Nullable Tether create() {
    SharedSegment segment = SharedSegment.create(Long.BYTES);
    return segment == null ? null : new Tether(segment);
  }

  /** A neighbour's, or null if that has closed it. */
  static @Nullable Tether hold(int id) {
    SharedSegment segment = SharedSegment.attach(id, Long.BYTES);
    if (segment != null && Guard.get(segment.address()) == CLOSED) {
      segment.detach();
      return null;
    }
    return segment == null ? null : new Tether(segment);
  }

  /** Turns away later holders, and returns whether there is an earlier one. */
  boolean closeAndCheckHeld() {
    Guard.set(segment.address(), CLOSED);
    return segment.isAttachedElsewhere();
  }
}
