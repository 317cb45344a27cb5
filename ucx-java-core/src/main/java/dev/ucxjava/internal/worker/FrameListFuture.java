package dev.ucxjava.internal.worker;

import dev.ucxjava.Frame;
import dev.ucxjava.MessageTooLargeException;
import dev.ucxjava.UcxException;
import dev.ucxjava.UcxStatus;
import dev.ucxjava.internal.connection.Operation;
import dev.ucxjava.internal.memory.Block;
import dev.ucxjava.internal.memory.MemoryOwner;
import dev.ucxjava.internal.memory.Payloads;
import dev.ucxjava.internal.stream.FrameFetch;
import dev.ucxjava.internal.stream.FrameLists;
import java.lang.foreign.MemorySegment;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** The future of a list of frames: finds memory for each, outside the lock, and fetches them. */
final class FrameListFuture<T> extends ManifestFuture<T> {
  private static final MemorySegment EMPTY = MemorySegment.ofArray(new long[0]);

  /** Null stands for the pool. */
  private final @Nullable Function<Frame, MemorySegment> allocator;

  private final Results.Framed<T> result;
  private final Payloads payloads;
  private final List<MemorySegment> segments = new ArrayList<>();
  private @Nullable HeldFrames incoming;
  private @Nullable Block[] blocks = new Block[0];

  // Kept for a delivery that is tried again, for want of heap.
  private @Nullable Throwable startFailure;
  private @Nullable T handle;

  /** Guarded by the worker's lock. */
  private boolean withdrawn;

  FrameListFuture(
      WorkerCore worker,
      @Nullable Function<Frame, MemorySegment> allocator,
      Results.Framed<T> result) {
    super(worker);
    this.result = result;
    this.payloads = worker.transfers.payloads();
    this.allocator = allocator;
  }

  /** Starts to fetch the list. If there is no memory for it, this fails and it is untouched. */
  CompletableFuture<T> fetch(HeldFrames list) {
    start(list, false);
    return this;
  }

  @Override
  void claimed(HeldFrames list) {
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
    if (startFailure != null) {
      fail(startFailure);
      return;
    }
    if (incoming == null) {
      super.deliverCaptured();
      return;
    }
    List<Block> pooled = new ArrayList<>();
    UcxException failure = null;
    for (int i = 0; i < blocks.length; i++) {
      Block block = blocks[i];
      long size = incoming.frames().get(i).size();
      if (block != null && allocator == null) {
        segments.set(i, block.segment(size));
        pooled.add(block);
      } else if (block != null) {
        try {
          payloads.copyOut(block, segments.get(i), 0, size);
        } catch (UcxException e) {
          failure = e;
        }
      }
    }
    if (failure != null) {
      fail(failure);
      return;
    }
    if (handle == null) {
      handle = result.of(incoming, segments, pooled);
    }
    succeed(handle);
  }

  @Override
  protected boolean runsUserCode() {
    return (incoming == null && allocator != null) || super.runsUserCode();
  }

  @Override
  protected boolean withdrawBetweenOperations() {
    withdrawn = withdrawn || putBack();
    return withdrawn;
  }

  private void start(HeldFrames list, boolean dropOnFailure) {
    List<@Nullable MemoryOwner> owners = new ArrayList<>();
    boolean over;
    try {
      for (Frame frame : list.frames()) {
        MemorySegment segment = allocate(frame);
        long size = segment.byteSize();
        owners.add(size == 0 ? null : payloads.forReceiving(segment, 0, size));
        segments.add(segment);
      }
      requireRoomInPool(list.frames(), owners);
      over = driver.locked(() -> beginFetch(list, owners));
    } catch (Throwable e) {
      startFailure = e;
      if (incoming == null) {
        owners.stream().filter(Objects::nonNull).forEach(MemoryOwner::release);
      }
      if (dropOnFailure) {
        list.drop();
      }
      if (!driver.locked(() -> withdrawn)) {
        fail(e);
      }
      return;
    }
    var _ = deliverIf(over);
  }

  private void requireRoomInPool(List<Frame> frames, List<@Nullable MemoryOwner> owners) {
    String never = payloads.pool().whyNeverReceived(FrameLists.pooledSizes(frames, owners));
    if (never != null) {
      throw new MessageTooLargeException(
          "cannot receive a list of " + frames.size() + " frames: " + never);
    }
  }

  private boolean beginFetch(HeldFrames list, List<@Nullable MemoryOwner> owners) {
    list.take();
    incoming = list;
    try {
      return track(worker.parts.frames().fetch(list.manifest, segments, owners));
    } catch (OutOfMemoryError e) {
      // Some of its receives may be posted, and the other frames would wait for ever.
      list.manifest.from().lose(UcxStatus.NO_MEMORY.code(), null);
      throw e;
    }
  }

  private MemorySegment allocate(Frame frame) {
    if (allocator == null || frame.size() == 0) {
      return EMPTY;
    }
    return AllocatingFuture.cutToSize(allocator.apply(frame), frame.size());
  }
}
