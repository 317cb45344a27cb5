package dev.ucxjava.bench.side;

import dev.ucxjava.cli.Failure;
import dev.ucxjava.internal.os.NativeMemory;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;

/** A rival's two buffers, on huge pages where they are large enough, as UCX would allocate them. */
final class NativeBuffers implements AutoCloseable {
  private static final long PAGE = 4 << 10;

  final long size;
  final MemorySegment out;
  final MemorySegment in;

  private final Arena arena = Arena.ofConfined();

  NativeBuffers(long size) {
    this.size = size;
    out = allocate(size, arena).fill((byte) 1);
    in = allocate(size, arena).fill((byte) 0);
  }

  void check() {
    long difference = in.mismatch(out);
    if (difference >= 0) {
      throw Failure.failed("the message differs from what was sent at byte " + difference);
    }
  }

  @Override
  public void close() {
    arena.close();
  }

  /** Not by {@code Arena.allocate}, whose zeroing would fault small pages in before the advice. */
  static MemorySegment allocate(long size, Arena arena) {
    return MemorySegment.ofAddress(NativeMemory.allocate(size, PAGE))
        .reinterpret(size, arena, memory -> NativeMemory.free(memory.address()));
  }
}
