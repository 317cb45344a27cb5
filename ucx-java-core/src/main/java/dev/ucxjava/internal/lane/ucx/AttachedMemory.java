package dev.ucxjava.internal.lane.ucx;

import dev.ucxjava.UcxStatus;
import dev.ucxjava.internal.lane.LaneStatus;
import dev.ucxjava.internal.lane.RemoteMemory;
import dev.ucxjava.internal.lane.Transfer;
import dev.ucxjava.internal.os.NativeMemory;
import dev.ucxjava.internal.os.SharedSegment;
import java.lang.invoke.VarHandle;

/** A neighbour's region that this process has attached, and so reads and writes as its own. */
record AttachedMemory(SharedSegment segment, Devices devices) implements RemoteMemory {
  @Override
  public long mappedAt() {
    return segment.address();
  }

  @Override
  public int put(Transfer put, long offset) {
    return copy(put, put.address(), segment.address() + offset);
  }

  @Override
  public int get(Transfer get, long offset) {
    return copy(get, segment.address() + offset, get.address());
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

  private int copy(Transfer transfer, long from, long to) {
    if (devices.isOnDevice(transfer)) {
      return UcxStatus.INVALID_ADDRESS.code();
    }
    NativeMemory.copy(from, to, transfer.size());
    return LaneStatus.OK;
  }
}
