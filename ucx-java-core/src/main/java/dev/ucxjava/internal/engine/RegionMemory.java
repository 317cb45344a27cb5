package dev.ucxjava.internal.engine;

import dev.ucxjava.internal.memory.MemoryKind;
import dev.ucxjava.internal.memory.MemoryOwner;
import dev.ucxjava.internal.memory.MemoryOwners;
import dev.ucxjava.internal.memory.Origin;
import dev.ucxjava.internal.ucx.NativeMemory;
import dev.ucxjava.internal.ucx.UcpContext;
import dev.ucxjava.internal.ucx.UcpMemory;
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
  private final UcpMemory mapping;
  private final Runnable afterUnmapping;
  private final Key key;
  private final MemorySegment segment;
  private final Origin origin;

  /** Bounds Java's access, unless the segment is the user's own. */
  private final @Nullable Arena access;

  private RegionMemory(
      UcpMemory mapping,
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
          new Key(
              number, memory.address(), memory.byteSize(), memory.isReadOnly(), mapping.packKey());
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

  public static RegionMemory allocate(Domain domain, long size) {
    UcpMemory mapping = UcpMemory.map(check(domain, size), 0, size, false);
    MemorySegment memory = NativeMemory.view(mapping.address(), size, Arena.global());
    return new RegionMemory(mapping, memory.fill((byte) 0), true, Origin.OWN, () -> {});
  }

  public static RegionMemory register(Domain domain, MemorySegment segment) {
    UcpContext context = check(domain, segment.byteSize());
    MemoryOwner owner = MemoryOwners.pin(segment, 0, segment.byteSize());
    if (owner == null) {
      throw new IllegalArgumentException(
          "this segment could be freed or moved while peers use it; register memory from"
              + " Context.newArena, allocate or borrow");
    }
    try {
      requireHost(owner);
      return over(context, segment, false, owner::release);
    } catch (RuntimeException e) {
      owner.release();
      throw e;
    }
  }

  public static RegionMemory map(
      Domain domain, FileChannel file, FileChannel.MapMode mode, long position, long size)
      throws IOException {
    UcpContext context = check(domain, size);
    Arena arena = Arena.ofShared();
    try {
      MemorySegment mapped = file.map(mode, position, size, arena);
      return over(context, mapped, true, arena::close);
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

  public Key key() {
    return key;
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
      UcpContext context, MemorySegment memory, boolean ownView, Runnable letGo) {
    long size = memory.byteSize();
    if (!memory.isReadOnly() || UcpMemory.canMap(context, memory.address())) {
      UcpMemory mapping = UcpMemory.map(context, memory.address(), size, memory.isReadOnly());
      return new RegionMemory(mapping, memory, ownView, Origin.ofForeign(memory), letGo);
    }
    UcpMemory mapping = UcpMemory.map(context, 0, size, false);
    MemorySegment copy = NativeMemory.view(mapping.address(), size, Arena.global());
    try {
      copy.copyFrom(memory);
    } catch (RuntimeException e) {
      mapping.unmap();
      throw e;
    }
    return new RegionMemory(mapping, copy.asReadOnly(), true, Origin.OWN, letGo);
  }

  private static UcpContext check(Domain domain, long size) {
    domain.requireRemoteMemory();
    if (size < 1) {
      throw new IllegalArgumentException("a region cannot have " + size + " bytes");
    }
    return domain.context;
  }
}
