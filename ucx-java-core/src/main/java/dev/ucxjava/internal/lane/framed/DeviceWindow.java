package dev.ucxjava.internal.lane.framed;

import dev.ucxjava.internal.lane.Transfer;
import dev.ucxjava.internal.memory.Accelerator;
import dev.ucxjava.internal.memory.Accelerator.HostBuffer;
import dev.ucxjava.internal.memory.Block;
import dev.ucxjava.internal.memory.BufferPool;
import dev.ucxjava.internal.memory.DeviceCopy;
import dev.ucxjava.internal.memory.RangeCopy;
import dev.ucxjava.internal.memory.RangeTable;
import dev.ucxjava.internal.memory.RangeTable.Column;
import org.jspecify.annotations.Nullable;

/**
 * Host memory that slides over a transfer's bytes on a device. It has two halves, so that the
 * device fills or empties one while the pipe is busy with the other. It takes the memory at first
 * use: many receives may wait for their bytes at once, and UCX may bring those without it.
 */
final class DeviceWindow {
  private final DeviceCopier devices;
  private final BufferPool pool;
  private final RangeTable table;
  private final RangeCopy.Side onDevice;
  private final boolean writes;
  private final long half;
  private final long end;
  private final @Nullable DeviceCopy[] copies = new DeviceCopy[2];
  private @Nullable HostBuffer host;
  private int kernelDevice = Accelerator.NO_DEVICE;

  /** The half that the pipe has, and the packed offset of its first byte. */
  private int turn;

  private long position;

  DeviceWindow(DeviceCopier devices, BufferPool pool, Transfer transfer, boolean writes) {
    Transfer.Spans spans = transfer.spans;
    long size = transfer.size();
    this.devices = devices;
    this.pool = pool;
    this.writes = writes;
    this.table = spans == null ? RangeTable.of(0, size) : spans.table();
    this.onDevice =
        new RangeCopy.Side(transfer.address(), spans == null ? Column.LOCAL : spans.column());
    this.position = table.offset(0, Column.PACKED);
    this.end = position + size;
    this.half = devices.pieceSize();
  }

  long address() {
    return host().address() + turn * half;
  }

  /** How many bytes are at the {@link #address()}, or belong there; 0 at the end. */
  long length() {
    return Math.min(half, end - position);
  }

  /** Makes the first half ready. Like {@link #slide()}, it returns false if a copy failed. */
  boolean open() {
    if (!writes) {
      start(0, position);
      start(1, position + half);
    }
    return finish(0);
  }

  /** Moves on from a half that has been read or filled. After the last, all copies have ended. */
  boolean slide() {
    start(turn, writes ? position : position + 2 * half);
    position += length();
    turn ^= 1;
    return finish(turn) && (position < end || finish(turn ^ 1));
  }

  void close() {
    var _ = finish(0);
    var _ = finish(1);
    if (host != null) {
      host.giveBack().run();
    }
  }

  private HostBuffer host() {
    if (host == null) {
      long room = Math.min(end - position, 2 * half);
      host = devices.takeHostBuffer(room);
      if (host == null) {
        Block pageable = pool.take(room);
        host = new HostBuffer(pageable.address(), pageable::release);
      } else if (table.count() > 1) {
        kernelDevice = devices.deviceOf(onDevice.base());
      }
    }
    return host;
  }

  private void start(int which, long begin) {
    if (begin < end) {
      var onHost = new RangeCopy.Side(host().address() + which * half - begin, Column.PACKED);
      var copy =
          new RangeCopy(
              table,
              begin,
              Math.min(begin + half, end),
              writes ? onHost : onDevice,
              writes ? onDevice : onHost);
      copies[which] = devices.startStaging(copy, kernelDevice);
    }
  }

  private boolean finish(int which) {
    DeviceCopy copy = copies[which];
    copies[which] = null;
    return copy == null || copy.finish();
  }
}
