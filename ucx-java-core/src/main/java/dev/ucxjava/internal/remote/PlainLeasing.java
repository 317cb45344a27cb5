package dev.ucxjava.internal.remote;

import dev.ucxjava.internal.connection.LaneCall;
import dev.ucxjava.internal.connection.Operations;
import dev.ucxjava.internal.lane.RemoteMemory;

/** The owner is not asked: whoever has the key uses it. */
public record PlainLeasing(Operations operations) implements Leasing {
  @Override
  public void checkKey(RegionKey key) {
    if (key.raw().length == 0) {
      throw new IllegalArgumentException("the key is that of a worker on the managed wire");
    }
  }

  @Override
  public boolean servesDevices() {
    return false;
  }

  @Override
  public boolean knowsEveryUser() {
    return false;
  }

  /** A key is tied to the lane's transports, which are settled once a flush has ended. */
  @Override
  public void acquire(ImportedRegion region) {
    LaneCall.start(operations, "attach", region.connection, region.connection.lane()::flush)
        .attach(flush -> region.open(flush.failure(), region.key.raw()), 0);
  }

  @Override
  public void release(ImportedRegion region) {}

  /** They may have to agree with a network card's, so the lane's come first. */
  @Override
  public AtomicsBy atomicsOn(RemoteMemory memory) {
    if (memory.hasAtomics()) {
      return AtomicsBy.LANE;
    }
    return memory.mappedAt() != 0 ? AtomicsBy.PROCESSOR : AtomicsBy.NOBODY;
  }
}
