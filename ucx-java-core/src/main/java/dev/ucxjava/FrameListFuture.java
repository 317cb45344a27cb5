package dev.ucxjava;

import dev.ucxjava.internal.engine.FrameFetch;
import dev.ucxjava.internal.engine.Operation;
import dev.ucxjava.internal.memory.Block;
import dev.ucxjava.internal.memory.MemoryOwner;
import java.lang.foreign.MemorySegment;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/** The future of a list of frames: finds memory for each, outside the lock, and fetches them. */
final class FrameListFuture extends ManifestFuture<FrameList> {
  private static final MemorySegment EMPTY = MemorySegment.ofArray(new long[0]);

  /** Null stands for the pool. */
  private final @Nullable FrameAllocator allocator;

  private final List<MemorySegment> segments = new ArrayList<>();
  private @Nullable IncomingFrames incoming;
  private @Nullable Block[] blocks = new Block[0];

  FrameListFuture(WorkerCore core, @Nullable FrameAllocator allocator) {
    super(core);
    this.allocator = allocator;
  }

  /** Starts to fetch the list. If there is no memory for it, this fails and it is untouched. */
  CompletableFuture<FrameList> fetch(IncomingFrames list) {
    start(list, false);
    return this;
  }

  @Override
  void claimed(IncomingFrames list) {
    start(list, true);
  }

  @Override
  protected void capture(Operation succeeded) {
    if (succeeded instanceof FrameFetch fetch) {
      blocks = fetch.takeBlocks();
    } else {
      super.capture(succeeded);
    }
  }

  @Override
  protected void deliverCaptured() {
    if (incoming == null) {
      super.deliverCaptured();
      return;
    }
    List<Buffer> pooled = new ArrayList<>();
    UcxException failure = null;
    for (int i = 0; i < blocks.length; i++) {
      Block block = blocks[i];
      long size = incoming.frames().get(i).size();
      if (block != null && allocator == null) {
        segments.set(i, block.segment(size));
        pooled.add(new Buffer(segments.get(i), block));
      } else if (block != null) {
        try {
          core.payloads.copyOut(block, segments.get(i), 0, size);
        } catch (UcxException e) {
          failure = e;
        }
      }
    }
    if (failure != null) {
      fail(failure);
    } else {
      succeed(new FrameList(incoming.frames(), segments, pooled, incoming.sender()));
    }
  }

  @Override
  protected boolean runsUserCode() {
    return (incoming == null && allocator != null) || super.runsUserCode();
  }

  private void start(IncomingFrames list, boolean dropOnFailure) {
    List<@Nullable MemoryOwner> owners = new ArrayList<>();
    try {
      for (Frame frame : list.frames()) {
        MemorySegment segment = allocate(frame);
        long size = segment.byteSize();
        owners.add(size == 0 ? null : core.payloads.forReceiving(segment, 0, size));
        segments.add(segment);
      }
      list.take();
    } catch (Throwable e) {
      owners.stream().filter(Objects::nonNull).forEach(MemoryOwner::release);
      if (dropOnFailure) {
        list.close();
      }
      fail(e);
      return;
    }
    incoming = list;
    follow(() -> core.engine.frames.fetch(list.manifest, segments, owners));
  }

  private MemorySegment allocate(Frame frame) {
    if (allocator == null || frame.size() == 0) {
      return EMPTY;
    }
    return AllocatingFuture.cutToSize(allocator.allocate(frame), frame.size());
  }
}
