package dev.ucxjava.internal.lane.ucx;

import static java.nio.ByteOrder.LITTLE_ENDIAN;

import dev.ucxjava.UcxException;
import dev.ucxjava.UcxStatus;
import dev.ucxjava.internal.lane.Mapping;
import dev.ucxjava.internal.log.Log;
import dev.ucxjava.internal.memory.Accelerator;
import dev.ucxjava.internal.ucx.UcpContext;
import dev.ucxjava.internal.ucx.UcpMemory;
import java.lang.foreign.MemorySegment;
import java.nio.ByteBuffer;
import org.jspecify.annotations.Nullable;

/**
 * A managed worker's region on a device. Its key says nothing, as a {@link ManagedMapping}'s.
 *
 * @param shown null if no neighbour can map it
 */
record DeviceMapping(long address, @Nullable Shown shown) implements Mapping {
  /** The grant is what {@link NeighbourDevice} reads: the tether's id, and then UCX's key. */
  @SuppressWarnings("ArrayRecordComponent")
  record Shown(UcpMemory registration, Tether tether, byte[] grant) {}

  /** {@code local} is the context that serves neighbours, if there is one. */
  static DeviceMapping of(MemorySegment memory, @Nullable UcxContext local) {
    long address = memory.address();
    if (local == null || !local.handle.movesCudaMemory() || !local.devices.isServed(address)) {
      return new DeviceMapping(address, null);
    }
    int device = local.devices.deviceOf(address);
    return device == Accelerator.NO_DEVICE
        ? new DeviceMapping(address, null)
        : local.devices.onDevice(
            device, () -> new DeviceMapping(address, show(memory, local.handle)));
  }

  byte[] grantToNeighbour() {
    return shown == null ? new byte[0] : shown.grant();
  }

  @Override
  public byte[] key() {
    return new byte[0];
  }

  @Override
  public boolean isStillReached() {
    return shown != null && shown.tether().closeAndCheckHeld();
  }

  @Override
  public void unmap() {
    if (shown != null) {
      shown.registration().unmap();
      shown.tether().segment().detach();
    }
  }

  private static @Nullable Shown show(MemorySegment memory, UcpContext context) {
    UcpMemory registration = null;
    try {
      registration = UcpMemory.map(context, memory.address(), memory.byteSize(), false);
      byte[] key = registration.packKey();
      Tether tether = Tether.create();
      if (tether == null) {
        throw new UcxException("the host has no System V segment to spare", UcxStatus.NO_MEMORY);
      }
      ByteBuffer grant = ByteBuffer.allocate(Integer.BYTES + key.length).order(LITTLE_ENDIAN);
      return new Shown(registration, tether, grant.putInt(tether.segment().id()).put(key).array());
    } catch (UcxException e) {
      if (registration != null) {
        registration.unmap();
      }
      Log.info("Neighbours will reach a region of GPU memory through the host: " + e.getMessage());
      return null;
    }
  }
}
