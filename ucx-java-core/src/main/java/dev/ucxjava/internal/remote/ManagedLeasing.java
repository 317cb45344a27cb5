package dev.ucxjava.internal.remote;

import dev.ucxjava.internal.lane.RemoteMemory;
import dev.ucxjava.internal.transfer.Sender;
import dev.ucxjava.internal.transfer.WireFormat.Kind;
import java.lang.foreign.MemorySegment;

/** A peer asks the owner for a lease, and gives it back. */
public record ManagedLeasing(Sender sender) implements Leasing {
  @Override
  public void checkKey(RegionKey key) {
    if (key.region() == 0) {
      throw new IllegalArgumentException("a raw key is for the plain wire");
    }
  }

  @Override
  public boolean servesDevices() {
    return true;
  }

  @Override
  public boolean knowsEveryUser() {
    return true;
  }

  @Override
  public void acquire(ImportedRegion region) {
    MemorySegment which = MemorySegment.ofArray(new long[] {region.key.region()});
    sender.control(region.connection, Kind.ATTACH, region.number, which);
  }

  @Override
  public void release(ImportedRegion region) {
    sender.control(region.connection, Kind.RELEASE, region.number, MemorySegment.NULL);
  }

  /** The processor does them wherever the region is mapped: here if possible, or at its owner. */
  @Override
  public AtomicsBy atomicsOn(RemoteMemory memory) {
    return memory.mappedAt() != 0 ? AtomicsBy.PROCESSOR : AtomicsBy.OWNER;
  }
}
