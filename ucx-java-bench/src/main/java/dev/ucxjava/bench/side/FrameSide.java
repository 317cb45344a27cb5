package dev.ucxjava.bench.side;

import dev.ucxjava.Frame;
import dev.ucxjava.FrameAllocator;
import java.lang.foreign.MemorySegment;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.LongStream;

/** Messages of several buffers, as lists of frames. */
final class FrameSide extends FutureSide implements FrameAllocator {
  private static final long TAG = 1;

  private final AtomicLong allocated = new AtomicLong();
  private List<MemorySegment> out = List.of();
  private List<MemorySegment> in = List.of();

  FrameSide(Workload workload, Place place) {
    super(workload, place);
  }

  @Override
  public void prepare(long size) {
    super.prepare(Math.multiplyExact(size, workload.frames()));
    out = cut(buffers.out, size);
    in = cut(buffers.in, size);
  }

  @Override
  CompletableFuture<?> startSend() {
    return endpoint().frames().send(TAG, out);
  }

  @Override
  CompletableFuture<?> startReceive() {
    return endpoint().frames().receive(TAG, this);
  }

  @Override
  public MemorySegment allocate(Frame frame) {
    return in.get(Math.floorMod(allocated.getAndIncrement(), in.size()));
  }

  private List<MemorySegment> cut(MemorySegment whole, long size) {
    return LongStream.range(0, workload.frames())
        .mapToObj(i -> whole.asSlice(i * size, size))
        .toList();
  }
}
