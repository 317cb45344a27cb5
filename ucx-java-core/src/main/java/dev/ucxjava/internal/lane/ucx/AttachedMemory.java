package dev.ucxjava.internal.lane.ucx;

import dev.ucxjava.internal.lane.LaneStatus;
import dev.ucxjava.internal.lane.RemoteMemory;
import dev.ucxjava.internal.lane.Transfer;
import dev.ucxjava.internal.memory.RangeCopy;
import dev.ucxjava.internal.memory.RangeTable;
import dev.ucxjava.internal.os.NativeMemory;
import dev.ucxjava.internal.os.SharedSegment;
import java.lang.invoke.VarHandle;

/** A neighbour's region that this process has attached, and so reads and writes as its own. */
record AttachedMemory(SharedSegment segment) implements RemoteMemory {
  @Override
  public long mappedAt() {
    return segment.address();
  }

  @Override
  public int put(Transfer put, long offset) {
    NativeMemory.copy(put.address(), segment.address() + offset, put.size());
    return LaneStatus.OK;
  }

  @Override
  public int get(Transfer get, long offset) {
    NativeMemory.copy(segment.address() + offset, get.address(), get.size());
    return LaneStatus.OK;
  }

  @Override
  public int putRanges(Transfer put, RangeTable ranges) {
    RangeCopy.put(ranges, segment.address(), put.address()).forEach(NativeMemory::copy);
    return LaneStatus.OK;
  }

  @Override
  public int getRanges(Transfer get, RangeTable ranges) {
    RangeCopy.get(ranges, segment.address(), get.address()).forEach(NativeMemory::copy);
    return LaneStatus.OK;
  }

  @Override
  public int flush(Transfer flush) {
    VarHandle.fullFence();
    return LaneStatus.OK;
  }

  @Override
  public void release() {
    segment.detach();
  }
}
