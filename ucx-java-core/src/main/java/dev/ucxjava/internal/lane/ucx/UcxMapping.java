package dev.ucxjava.internal.lane.ucx;

import dev.ucxjava.internal.lane.Mapping;
import dev.ucxjava.internal.ucx.UcpContext;
import dev.ucxjava.internal.ucx.UcpMemory;
import java.lang.foreign.MemorySegment;

/** A mapping that is one {@code ucp_mem_h}. */
record UcxMapping(UcpMemory memory) implements Mapping {
  record OfContext(UcpContext context) implements Source {
    @Override
    public Mapping allocate(long size) {
      return new UcxMapping(UcpMemory.map(context, 0, size, false));
    }

    @Override
    public boolean canRegister(MemorySegment segment) {
      return !segment.isReadOnly() || UcpMemory.canMap(context, segment.address());
    }

    @Override
    public Mapping register(MemorySegment segment) {
      return new UcxMapping(
          UcpMemory.map(context, segment.address(), segment.byteSize(), segment.isReadOnly()));
    }
  }

  @Override
  public long address() {
    return memory.address();
  }

  @Override
  public byte[] key() {
    return memory.packKey();
  }

  @Override
  public void unmap() {
    memory.unmap();
  }
}
