package dev.ucxjava.internal.lane.framed;

import dev.ucxjava.internal.lane.Transfer;
import dev.ucxjava.internal.memory.BufferPool;
import dev.ucxjava.internal.memory.MemoryKind;
import dev.ucxjava.internal.memory.MemoryOwner;
import dev.ucxjava.internal.os.NativeMemory;
import dev.ucxjava.internal.ucx.IoVectors;
import org.jspecify.annotations.Nullable;

/**
 * Walks a transfer's bytes as spans of host memory: its pieces or ranges in turn, or for device
 * memory a {@link DeviceWindow}. One object serves many in turn.
 */
final class Cursor {
  private final DeviceCopier devices;
  private final BufferPool pool;

  /** In a window, it counts from the start of the present half. */
  private long address;

  private long length;

  /** The bytes after this span. */
  private long left;

  /** The I/O vector, or the address from which ranges count; and the next piece or range. */
  private long origin;

  private int piece;
  private Transfer.@Nullable Spans spans;
  private @Nullable DeviceWindow window;

  Cursor(DeviceCopier devices, BufferPool pool) {
    this.devices = devices;
    this.pool = pool;
  }

  long address() {
    return window == null ? address : window.address() + address;
  }

  /** The size of the present span, which is 0 only at the end. */
  long length() {
    return length;
  }

  /** Whether the span is the cursor's own, and so not kept valid by the transfer's memory. */
  boolean isWindow() {
    return window != null;
  }

  /** Starts at the transfer's first byte. Returns false if its memory cannot be reached. */
  boolean open(Transfer transfer, boolean forWriting) {
    MemoryOwner memory = transfer.memory();
    long size = transfer.size();

    origin = transfer.address();
    address = origin;
    length = 0;
    left = size;
    piece = 0;
    if (size == 0) {
      return true;
    }
    if (memory != null && memory.kind() == MemoryKind.SCATTERED) {
      return nextPiece();
    }
    if (memory != null && memory.kind() != MemoryKind.HOST && devices.isOnDevice(transfer)) {
      return devices.isProvided()
          && openWindow(new DeviceWindow(devices, pool, transfer, forWriting));
    }
    if (transfer.spans != null) {
      spans = transfer.spans;
      return nextPiece();
    }
    length = size;
    left = 0;
    return true;
  }

  /** Moves past so many bytes of the span. Returns false if a copy to or from a device failed. */
  boolean advance(long count) {
    address += count;
    length -= count;
    if (length > 0) {
      return true;
    }
    if (window == null) {
      return left == 0 || nextPiece();
    }
    return window.slide() && follow(window);
  }

  /** Copies host bytes in, and moves past them. Returns false as {@link #advance} does. */
  boolean put(long source, long size) {
    for (long done = 0; done < size; ) {
      long count = Math.min(length, size - done);
      NativeMemory.copy(source + done, address(), count);
      done += count;
      if (!advance(count)) {
        return false;
      }
    }
    return true;
  }

  void close() {
    if (window != null) {
      window.close();
      window = null;
    }
    if (spans != null) {
      spans = null;
    }
  }

  private boolean nextPiece() {
    if (spans == null) {
      address = IoVectors.bufferAt(origin, piece);
      length = Math.min(left, IoVectors.lengthAt(origin, piece++));
    } else {
      address = origin + spans.table().offset(piece, spans.column());
      length = spans.table().length(piece++);
    }
    left -= length;
    return true;
  }

  private boolean openWindow(DeviceWindow made) {
    window = made;
    return made.open() && follow(made);
  }

  private boolean follow(DeviceWindow moved) {
    address = 0;
    length = moved.length();
    return true;
  }
}
