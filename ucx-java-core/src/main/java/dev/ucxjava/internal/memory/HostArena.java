package dev.ucxjava.internal.memory;

import dev.ucxjava.internal.os.NativeMemory;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.ArrayList;
import java.util.List;

/** A shared arena whose memory outlives its scope for as long as an operation uses it. */
public final class HostArena extends MemoryOwner implements Arena {
  private static final long CACHE_LINE = 64;

  private final Arena access = Arena.ofShared();
  private final List<Runnable> frees = new ArrayList<>();

  private HostArena() {
    super(MemoryKind.HOST);
  }

  /** A new arena. Only its {@link Arena} side is for users. */
  public static Arena open() {
    HostArena arena = new HostArena();
    MemoryOwners.register(arena.scope(), arena);
    return arena;
  }

  @Override
  public synchronized MemorySegment allocate(long size, long alignment) {
    if (size < 0 || Long.bitCount(alignment) != 1 || alignment < 0) {
      throw new IllegalArgumentException(
          "cannot allocate " + size + " bytes aligned to " + alignment);
    }
    if (!scope().isAlive()) {
      throw new IllegalStateException("the arena is closed");
    }
    long boundary = Math.max(alignment, CACHE_LINE);
    if (size + boundary < 0) {
      throw new OutOfMemoryError("cannot allocate " + size + " bytes of native memory");
    }
    long room = size + boundary;
    long shared =
        size >= SharedPages.SMALLEST_WORTH_SHARING && room < 1L << 46
            ? SharedPages.allocate(room)
            : 0;
    long start = shared != 0 ? shared : NativeMemory.allocateZeroed(room);
    frees.add(shared != 0 ? () -> SharedPages.free(start, room) : () -> NativeMemory.free(start));
    return NativeMemory.view((start + boundary - 1) & -boundary, size, access);
  }

  @Override
  public MemorySegment.Scope scope() {
    return access.scope();
  }

  @Override
  public synchronized void close() {
    if (scope().isAlive()) {
      access.close();
      release();
    }
  }

  @Override
  protected synchronized void free() {
    MemoryOwners.unregister(scope());
    frees.forEach(Runnable::run);
    frees.clear();
  }
}
