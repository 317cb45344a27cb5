package dev.ucxjava.internal.lane.ucx;

import dev.ucxjava.UcxException;
import dev.ucxjava.UcxStatus;
import dev.ucxjava.internal.lane.Mapping;
import dev.ucxjava.internal.memory.MemoryOwner;
import dev.ucxjava.internal.os.NativeMemory;
import dev.ucxjava.internal.os.SharedSegment;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import org.jspecify.annotations.Nullable;

/**
 * A managed worker's region. Its key says nothing: each peer is told, with its lease, what suits
 * its lane. That is the segment for a neighbour, and the adapter's key on RDMA.
 *
 * @param allocated private memory that it frees, or 0
 */
record ManagedMapping(
    long address, @Nullable SharedSegment segment, long allocated, @Nullable Mapping onRdma)
    implements Mapping {
  private static final long PAGE = 4096;

  record Maker(@Nullable Source rdma, Devices devices, @Nullable UcxContext local)
      implements Source {
    @Override
    public boolean isOnDevice(MemoryOwner owner, MemorySegment memory) {
      return devices.isOnDevice(owner, memory.address(), memory.byteSize());
    }

    @Override
    public Mapping registerOnDevice(MemorySegment memory) {
      if (!devices.isProvided()) {
        throw new IllegalArgumentException("a region of GPU memory needs ucx-java-cuda");
      }
      return DeviceMapping.of(memory, local);
    }

    @Override
    public Mapping allocate(long size) {
      SharedSegment segment = SharedSegment.create(size);
      long allocated = segment != null ? 0 : allocatePrivately(size);
      long address = segment != null ? segment.address() : allocated;
      try {
        return new ManagedMapping(
            address, segment, allocated, onRdma(NativeMemory.view(address, size, Arena.global())));
      } catch (RuntimeException e) {
        new ManagedMapping(address, segment, allocated, null).unmap();
        throw e;
      }
    }

    @Override
    public boolean canRegister(MemorySegment memory) {
      return rdma == null || rdma.canRegister(memory);
    }

    @Override
    public Mapping register(MemorySegment memory) {
      return new ManagedMapping(memory.address(), null, 0, onRdma(memory));
    }

    private @Nullable Mapping onRdma(MemorySegment memory) {
      return rdma == null ? null : rdma.register(memory);
    }

    private static long allocatePrivately(long size) {
      try {
        return NativeMemory.allocate(size, PAGE);
      } catch (OutOfMemoryError e) {
        throw new UcxException(
            "allocating a region of " + size + " bytes failed: out of memory", UcxStatus.NO_MEMORY);
      }
    }
  }

  @Override
  public byte[] key() {
    return new byte[0];
  }

  @Override
  public void unmap() {
    if (onRdma != null) {
      onRdma.unmap();
    }
    if (segment != null) {
      segment.detach();
    }
    NativeMemory.free(allocated);
  }
}
