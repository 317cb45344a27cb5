package dev.ucxjava;

import dev.ucxjava.internal.memory.Block;
import dev.ucxjava.internal.memory.Parcel;
import dev.ucxjava.internal.worker.HeldFrames;
import java.lang.foreign.MemorySegment;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** A list of frames that has been received. For any thread. */
public final class FrameList implements AutoCloseable {
  private final List<Frame> frames;
  private final List<MemorySegment> segments;
  private final List<Buffer> pooled;
  private final Optional<Endpoint> sender;
  private final @Nullable Parcel parcel;

  FrameList(HeldFrames list, List<MemorySegment> segments, List<Block> pooled) {
    this.frames = list.frames();
    this.segments = List.copyOf(segments);
    this.pooled = pooled.stream().map(block -> Buffer.pooled(block, 0)).toList();
    this.sender = Endpoint.of(list.sender());
    this.parcel = pooled.isEmpty() ? null : Parcel.of(this, pooled);
  }

  /** The bytes of each frame. Pooled ones are valid as {@link Buffer#segment()} says. */
  public List<MemorySegment> segments() {
    open();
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
    open();
    pooled.forEach(Buffer::close);
  }

  @Override
  public String toString() {
    return "FrameList[" + frames.size() + " frames]";
  }

  private void open() {
    if (parcel != null) {
      parcel.open(this);
    }
  }
}
