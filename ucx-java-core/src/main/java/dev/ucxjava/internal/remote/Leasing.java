package dev.ucxjava.internal.remote;

import dev.ucxjava.internal.lane.RemoteMemory;

/** What a wire does before and after a peer's region is used, and who does its atomics. */
public interface Leasing {
  /** Who carries out an atomic. */
  enum AtomicsBy {
    LANE,
    /** This process, on its own mapping of the region. */
    PROCESSOR,
    OWNER,
    NOBODY
  }

  /** Refuses a key that the wire cannot use. For any thread. */
  void checkKey(RegionKey key);

  /** Whether gets and puts may use local memory that is on a device. For any thread. */
  boolean servesDevices();

  /** Whether an owner knows every peer that uses its region. */
  boolean knowsEveryUser();

  /** Starts what ends in {@link ImportedRegion#open}. */
  void acquire(ImportedRegion region);

  void release(ImportedRegion region);

  AtomicsBy atomicsOn(RemoteMemory memory);
}
