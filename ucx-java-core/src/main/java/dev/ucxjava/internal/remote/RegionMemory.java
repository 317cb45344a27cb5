package dev.ucxjava.internal.remote;

import dev.ucxjava.internal.lane.Mapping;
import dev.ucxjava.internal.memory.MemoryKind;
import dev.ucxjava.internal.memory.MemoryOwner;
import dev.ucxjava.internal.memory.MemoryOwners;
import dev.ucxjava.internal.memory.Origin;
import dev.ucxjava.internal.os.NativeMemory;
import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.nio.channels.FileChannel;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * Memory that is mapped for peers. Its first reference stands for all of them, and {@link Exports}
 * drops it once none can reach the memory. For any thread.
 */
@SuppressWarnings("MustBeClosedChecker") // its arenas are closed as the region ends
public final class RegionMemory extends MemoryOwner {
  /** Also how long a dead neighbour's kernel is given to stop. */
  private static final Executor AFTER_A_WHILE =
      CompletableFuture.delayedExecutor(200, TimeUnit.MILLISECONDS);

  private final Mapping mapping;
  private final Runnable afterUnmapping;
  private final RegionKey key;
  private final MemorySegment segment;
  private final Origin origin;

  /** Bounds Java's access, unless the segment is the user's own. */
  private final @Nullable Arena access;

  private volatile boolean holderWasCutOff;

  private RegionMemory(
      MemoryKind kind,
      Mapping mapping,
      MemorySegment memory,
      boolean ownView,
      Origin origin,
      Runnable afterUnmapping) {
    super(kind);
    this.origin = origin;
    this.mapping = mapping;
    this.afterUnmapping = afterUnmapping;
    long number = ThreadLocalRandom.current().nextLong(1, Long.MAX_VALUE);
    try {
      this.key =
          new RegionKey(
              number,
              memory.address(),
              memory.byteSize(),
              memory.isReadOnly(),
              kind.isOnDevice(),
              mapping.key());
    } catch (RuntimeException e) {
      mapping.unmap();
      throw e;
    }
    this.access = ownView ? Arena.ofShared() : null;
    if (access == null) {
      this.segment = memory;
    } else {
      MemorySegment view = NativeMemory.view(memory.address(), memory.byteSize(), access);
      this.segment = memory.isReadOnly() ? view.asReadOnly() : view;
      MemoryOwners.register(access.scope(), this);
    }
  }

  public static RegionMemory allocate(Mapping.Source source, long size) {
    Mapping mapping = source.allocate(checked(size));
    MemorySegment memory = NativeMemory.view(mapping.address(), size, Arena.global());
    return new RegionMemory(
        MemoryKind.HOST, mapping, memory.fill((byte) 0), true, Origin.OWN, () -> {});
  }

  public static RegionMemory register(Mapping.Source source, MemorySegment segment) {
    checked(segment.byteSize());
    MemoryOwner owner = MemoryOwners.pin(segment, 0, segment.byteSize());
    if (owner == null) {
      throw new IllegalArgumentException(
          "this segment could be freed or moved while peers use it; register memory from"
              + " Context.newArena, allocate or borrow, or from a CUDA arena");
    }
    try {
      if (source.isOnDevice(owner, segment)) {
        return new RegionMemory(
            MemoryKind.CUDA,
            source.registerOnDevice(segment),
            segment,
            false,
            Origin.FOREIGN,
            owner::release);
      }
      return over(source, segment, false, owner::release);
    } catch (RuntimeException e) {
      owner.release();
      throw e;
    }
  }

  public static RegionMemory map(
      Mapping.Source source, FileChannel file, FileChannel.MapMode mode, long position, long size)
      throws IOException {
    checked(size);
    Arena arena = Arena.ofShared();
    try {
      MemorySegment mapped = file.map(mode, position, size, arena);
      return over(source, mapped, true, arena::close);
    } catch (IOException | RuntimeException e) {
      arena.close();
      throw e;
    }
  }

  public RegionKey key() {
    return key;
  }

  Mapping mapping() {
    return mapping;
  }

  void noteHolderCutOff() {
    holderWasCutOff = true;
  }

  public MemorySegment segment() {
    return segment;
  }

  @Override
  public Origin origin() {
    return origin;
  }

  /** Ends Java's access through the region's own segment. Not for use under a worker's lock. */
  public synchronized void endAccess() {
    if (access != null && access.scope().isAlive()) {
      access.close();
    }
  }

  @Override
  protected void free() {
    endAccess();
    if (access != null) {
      MemoryOwners.unregister(access.scope());
    }
    unmapOnceUnreached(holderWasCutOff && key.onDevice());
  }

  private void unmapOnceUnreached(boolean wasLatelyReached) {
    boolean reached = mapping.isStillReached();
    if (reached || wasLatelyReached) {
      AFTER_A_WHILE.execute(() -> unmapOnceUnreached(reached));
    } else {
      mapping.unmap();
      afterUnmapping.run();
    }
  }

  /** A region of that memory or, if it is read-only to an RDMA adapter, of a copy. */
  private static RegionMemory over(
      Mapping.Source source, MemorySegment memory, boolean ownView, Runnable letGo) {
    if (source.canRegister(memory)) {
      return new RegionMemory(
          MemoryKind.HOST,
          source.register(memory),
          memory,
          ownView,
          Origin.ofForeign(memory),
          letGo);
    }
    Mapping mapping = source.allocate(memory.byteSize());
    MemorySegment copy = NativeMemory.view(mapping.address(), memory.byteSize(), Arena.global());
    try {
      copy.copyFrom(memory);
    } catch (RuntimeException e) {
      mapping.unmap();
      throw e;
    }
    return new RegionMemory(MemoryKind.HOST, mapping, copy.asReadOnly(), true, Origin.OWN, letGo);
  }

  private static long checked(long size) {
    if (size < 1) {
      throw new IllegalArgumentException("a region cannot have " + size + " bytes");
    }
    return size;
  }
}
