package dev.ucxjava.bench.side;

import dev.ucxjava.Buffer;
import dev.ucxjava.Context;
import dev.ucxjava.bench.side.Workload.Buffers;
import dev.ucxjava.cli.transfer.MessageMemory;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.ArrayList;
import java.util.List;

/** The two buffers of one of the library's sides, on the host or on a device. */
final class LibraryBuffers implements AutoCloseable {
  private static final long CACHE_LINE = 64;

  final long size;
  final MemorySegment out;
  final MemorySegment in;

  private final MessageMemory memory;
  private final List<Runnable> releases = new ArrayList<>();

  LibraryBuffers(Context context, MessageMemory memory, Buffers kind, long size) {
    this.memory = memory;
    this.size = size;
    out = allocate(context, kind);
    in = allocate(context, kind);
    // Pooled memory may still hold the pattern of another size, so the size is the seed.
    memory.fill(out, size);
  }

  void check() {
    memory.check(in, size, size);
  }

  @Override
  public void close() {
    releases.forEach(Runnable::run);
    releases.clear();
  }

  @SuppressWarnings("MustBeClosedChecker") // The loan closes its arena.
  private MemorySegment allocate(Context context, Buffers kind) {
    return switch (kind) {
      case ARENA -> {
        Arena arena = context.newArena();
        releases.add(arena::close);
        yield arena.allocate(size, CACHE_LINE);
      }
      case BORROWED -> {
        Arena owner = Arena.ofShared();
        yield kept(context.borrow(NativeBuffers.allocate(size, owner), owner::close));
      }
      default -> kept(memory.allocate(size));
    };
  }

  private MemorySegment kept(Buffer buffer) {
    releases.add(buffer::close);
    return buffer.segment();
  }
}
