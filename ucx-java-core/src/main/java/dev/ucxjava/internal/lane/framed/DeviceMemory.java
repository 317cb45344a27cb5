package dev.ucxjava.internal.lane.framed;

import dev.ucxjava.internal.lane.LaneStatus;
import dev.ucxjava.internal.lane.RemoteMemory;
import dev.ucxjava.internal.lane.Transfer;
import dev.ucxjava.internal.memory.Accelerator;
import dev.ucxjava.internal.memory.RangeCopy;
import dev.ucxjava.internal.memory.RangeTable;

/**
 * A neighbour's region on a device, which one of this process's devices reads and writes as its
 * own. It is mapped on first use, as only then is that device known.
 */
final class DeviceMemory implements RemoteMemory {
  private final Framing framing;
  private final Pipe.PeerDevice peer;
  private int device = Accelerator.NO_DEVICE;
  private long region;

  DeviceMemory(Framing framing, Pipe.PeerDevice peer) {
    this.framing = framing;
    this.peer = peer;
  }

  /** Whether a kernel can reach both the region and that local memory. */
  boolean serves(Transfer local) {
    int nearest =
        local.size() == 0 ? Accelerator.NO_DEVICE : framing.devices.deviceOf(local.address());
    if (device == Accelerator.NO_DEVICE && nearest != Accelerator.NO_DEVICE) {
      device = nearest;
      region = peer.map(device);
    }
    return region != 0 && nearest == device;
  }

  @Override
  public int put(Transfer put, long offset) {
    return putRanges(put, RangeTable.of(offset, put.size()));
  }

  @Override
  public int get(Transfer get, long offset) {
    return getRanges(get, RangeTable.of(offset, get.size()));
  }

  @Override
  public int putRanges(Transfer put, RangeTable ranges) {
    return framing.endWith(put, peer.start(RangeCopy.put(ranges, region, put.address())));
  }

  @Override
  public int getRanges(Transfer get, RangeTable ranges) {
    return framing.endWith(get, peer.start(RangeCopy.get(ranges, region, get.address())));
  }

  /** A put has taken effect by the time that it ends. */
  @Override
  public int flush(Transfer flush) {
    return LaneStatus.OK;
  }

  @Override
  public void release() {
    peer.release();
  }
}
