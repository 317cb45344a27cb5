package dev.ucxjava;

import java.lang.foreign.MemorySegment;
import java.util.List;
import java.util.Optional;

/** A list of frames that has been received. For any thread. */
public final class FrameList implements AutoCloseable {
  private final List<Frame> frames;
  private final List<MemorySegment> segments;
  private final List<Buffer> pooled;
  private final Optional<Endpoint> sender;

  FrameList(
      List<Frame> frames,
      List<MemorySegment> segments,
      List<Buffer> pooled,
      Optional<Endpoint> sender) {
    this.frames = frames;
    this.segments = List.copyOf(segments);
    this.pooled = pooled;
    this.sender = sender;
  }

  /** The bytes of each frame. Pooled ones are valid as {@link Buffer#segment()} says. */
  public List<MemorySegment> segments() {
    return segments;
  }

  /** Each frame as the sender described it. */
  public List<Frame> frames() {
    return frames;
  }

  /** Who sent it; empty on the plain wire. */
  public Optional<Endpoint> sender() {
    return sender;
  }

  /** Gives pooled frames back; an allocator's memory is untouched. Closing again does nothing. */
  @Override
  public void close() {
    pooled.forEach(Buffer::close);
  }

  @Override
  public String toString() {
    return "FrameList[" + frames.size() + " frames]";
  }
}
