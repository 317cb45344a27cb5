package dev.ucxjava.bench.side;

import dev.ucxjava.Buffer;
import dev.ucxjava.bench.side.Workload.Buffers;
import dev.ucxjava.cli.Failure;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.util.concurrent.CompletableFuture;

/** Tag messages, with each of the ways to come by their memory. */
final class TagSide extends FutureSide {
  private static final long TAG = 1;
  private static final long LARGEST_ARRAY = Integer.MAX_VALUE - 8;

  private final Touch touch;
  private final boolean handsOver;
  private final boolean fresh;
  private final boolean pooled;
  private final boolean fromHeap;
  private MemorySegment source = MemorySegment.NULL;

  TagSide(Workload workload, Place place) {
    super(workload, place);
    Buffers kind = workload.buffers();
    touch = new Touch(workload);
    handsOver = kind == Buffers.HANDOVER;
    fresh = kind == Buffers.FRESH;
    pooled = kind == Buffers.POOLED || kind == Buffers.SERVICE || handsOver;
    fromHeap = kind == Buffers.HEAP || kind == Buffers.SERVICE;
  }

  @Override
  public void prepare(long size) {
    if (fromHeap && size > LARGEST_ARRAY) {
      throw Failure.wrongUsage("no Java array holds " + size + " bytes");
    }
    super.prepare(size);
    source =
        fromHeap ? MemorySegment.ofArray(buffers.out.toArray(ValueLayout.JAVA_BYTE)) : buffers.out;
  }

  @Override
  CompletableFuture<?> startSend() {
    if (fresh || handsOver) {
      try (Buffer buffer = memory.allocate(buffers.size)) {
        touch.write(buffer.segment());
        return handsOver
            ? endpoint().handOver(TAG, buffer)
            : endpoint().send(TAG, buffer.segment());
      }
    }
    touch.write(source);
    return endpoint().send(TAG, source);
  }

  @Override
  CompletableFuture<?> startReceive() {
    if (pooled) {
      return endpoint().receive(TAG).thenAccept(Buffer::close);
    }
    if (fresh) {
      try (Buffer buffer = memory.allocate(buffers.size)) {
        return endpoint().receive(TAG, buffer.segment());
      }
    }
    return endpoint().receive(TAG, buffers.in);
  }

  @Override
  void receive() {
    if (pooled) {
      try (Buffer buffer = endpoint().receive(TAG).join()) {
        touch.read(buffer.segment());
      }
    } else if (fresh) {
      try (Buffer buffer = memory.allocate(buffers.size)) {
        endpoint().receive(TAG, buffer.segment()).join();
        touch.read(buffer.segment());
      }
    } else {
      super.receive();
      touch.read(buffers.in);
    }
  }

  @Override
  public void check() {
    // The other kinds keep no message.
    if (!fresh && !pooled) {
      super.check();
    }
  }
}
