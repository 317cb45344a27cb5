package dev.ucxjava;

import dev.ucxjava.internal.memory.Payloads;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.SegmentAllocator;

/** Chooses the memory for each frame of a list. That memory stays the caller's to free. */
@FunctionalInterface
public interface FrameAllocator {
  /**
   * Gives host or device memory of at least the frame's size, whichever the sender used. It is
   * called for the frames in order, except for the empty ones, before any is received.
   */
  MemorySegment allocate(Frame frame);

  /** Puts each frame into the kind of memory that it was sent from. */
  static FrameAllocator of(SegmentAllocator host, SegmentAllocator device) {
    Payloads.requireUsable(host);
    Payloads.requireUsable(device);
    return frame -> (frame.onDevice() ? device : host).allocate(frame.size(), Long.BYTES);
  }
}
