package dev.ucxjava.bench.side;

import dev.ucxjava.Buffer;
import dev.ucxjava.cli.transfer.MessageMemory;
import java.lang.foreign.MemorySegment;

/** The two buffers of one of the library's sides, on the host or on a device. */
final class LibraryBuffers implements AutoCloseable {
  final long size;
  final MemorySegment out;
  final MemorySegment in;

  private final MessageMemory memory;
  private final Buffer outBuffer;
  private final Buffer inBuffer;

  LibraryBuffers(MessageMemory memory, long size) {
    this.memory = memory;
    this.size = size;
    outBuffer = memory.allocate(size);
    inBuffer = memory.allocate(size);
    out = outBuffer.segment();
    in = inBuffer.segment();
    // Pooled memory may still hold the pattern of another size, so the size is the seed.
    memory.fill(out, size);
  }

  void check() {
    memory.check(in, size, size);
  }

  @Override
  public void close() {
    outBuffer.close();
    inBuffer.close();
  }
}
