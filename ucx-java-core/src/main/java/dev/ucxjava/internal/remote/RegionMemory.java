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
import java.util.concurrent.ThreadLocalRandom;
import org.jspecify.annotations.Nullable;

/**
 * Memory that is mapped for peers. Its first reference stands for all of them, and {@link Exports}
 * drops it once none can reach the memory. For any thread.
 */
@SuppressWarnings("MustBeClosedChecker") // its arenas are closed as the region ends
public final class RegionMemory extends MemoryOwner {
  private final Mapping mapping;
  private final Runnable afterUnmapping;
  private final RegionKey key;
  private final MemorySegment segment;
  private final Origin origin;

  /** Bounds Java's access, unless the segment is the user's own. */
  private final @Nullable Arena access;

  private RegionMemory(
      Mapping mapping,
      MemorySegment memory,
      boolean ownView,
      Origin origin,
      Runnable afterUnmapping) {
    super(MemoryKind.HOST);
    this.origin = origin;
    this.mapping = mapping;
    this.afterUnmapping = afterUnmapping;
    long number = ThreadLocalRandom.current().nextLong(1, Long.MAX_VALUE);
    try {
      this.key =
          new RegionKey(
              number, memory.address(), memory.byteSize(), memory.isReadOnly(), mapping.key());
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
    return new RegionMemory(mapping, memory.fill((byte) 0), true, Origin.OWN, () -> {});
  }

  public static RegionMemory register(Mapping.Source source, MemorySegment segment) {
    checked(segment.byteSize());
    MemoryOwner owner = MemoryOwners.pin(segment, 0, segment.byteSize());
    if (owner == null) {
      throw new IllegalArgumentException(
          "this segment could be freed or moved while peers use it; register memory from"
              + " Context.newArena, allocate or borrow");
    }
    try {
      requireHost(owner);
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

  /** UCX's emulation of remote access would touch a GPU's memory from the processor. */
  static void requireHost(MemoryOwner owner) {
    if (owner.kind().isOnDevice()) {
      throw new IllegalArgumentException(
          "remote access is for host memory; send GPU memory as a message");
    }
  }

  public RegionKey key() {
    return key;
  }

  Mapping mapping() {
    return mapping;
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
    mapping.unmap();
    afterUnmapping.run();
  }

  /** A region of that memory or, if it is read-only to an RDMA adapter, of a copy. */
  private static RegionMemory over(
      Mapping.Source source, MemorySegment memory, boolean ownView, Runnable letGo) {
    if (source.canRegister(memory)) {
      return new RegionMemory(
          source.register(memory), memory, ownView, Origin.ofForeign(memory), letGo);
    }
    Mapping mapping = source.allocate(memory.byteSize());
    MemorySegment copy = NativeMemory.view(mapping.address(), memory.byteSize(), Arena.global());
    try {
      copy.copyFrom(memory);
    } catch (RuntimeException e) {
      mapping.unmap();
      throw e;
    }
    return new RegionMemory(mapping, copy.asReadOnly(), true, Origin.OWN, letGo);
  }

  private static long checked(long size) {
    if (size < 1) {
      throw new IllegalArgumentException("a region cannot have " + size + " bytes");
    }
    return size;
  }
}
