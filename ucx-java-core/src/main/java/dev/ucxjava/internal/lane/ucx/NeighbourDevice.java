package dev.ucxjava.internal.lane.ucx;

import static java.nio.ByteOrder.LITTLE_ENDIAN;

import dev.ucxjava.UcxException;
import dev.ucxjava.internal.lane.RemoteMemory;
import dev.ucxjava.internal.lane.framed.Pipe;
import dev.ucxjava.internal.log.Log;
import dev.ucxjava.internal.memory.DeviceCopy;
import dev.ucxjava.internal.memory.RangeCopy;
import java.nio.ByteBuffer;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/** A neighbour's region on a device, which UCX maps by cuda_ipc. */
final class NeighbourDevice implements Pipe.PeerDevice {
  private final Hub hub;
  private final UcxLane endpoint;
  private final Tether tether;
  private final byte[] key;
  private final long address;
  private final long size;
  private @Nullable RemoteMemory unpacked;
  private int device;

  private NeighbourDevice(
      Hub hub, UcxLane endpoint, Tether tether, byte[] key, long address, long size) {
    this.hub = hub;
    this.endpoint = endpoint;
    this.tether = tether;
    this.key = key;
    this.address = address;
    this.size = size;
    hub.countKeys(1);
  }

  /** Null if the region has been closed since it was granted. */
  static @Nullable NeighbourDevice of(
      Hub hub, UcxLane endpoint, byte[] grant, long address, long size) {
    Tether tether = Tether.hold(ByteBuffer.wrap(grant).order(LITTLE_ENDIAN).getInt());
    byte[] key = Arrays.copyOfRange(grant, Integer.BYTES, grant.length);
    return tether == null ? null : new NeighbourDevice(hub, endpoint, tether, key, address, size);
  }

  @Override
  public long map(int onto) {
    if (!endpoint.isUsable()) {
      return 0;
    }
    device = onto;
    String reason = "UCX cannot map it by cuda_ipc";
    try {
      RemoteMemory memory =
          hub.context.devices.onDevice(device, () -> endpoint.reach(key, address, size, 0));
      unpacked = memory;
      if (memory.mappedAt() != 0) {
        return memory.mappedAt();
      }
    } catch (UcxException e) {
      reason = e.getMessage();
    }
    Log.info("A region of GPU memory at " + endpoint + " is reached through the host: " + reason);
    return 0;
  }

  @Override
  public DeviceCopy start(RangeCopy copy) {
    return hub.context.devices.startDirect(copy, device);
  }

  @Override
  public void release() {
    if (unpacked != null) {
      unpacked.release();
    }
    tether.segment().detach();
    hub.countKeys(-1);
  }
}
