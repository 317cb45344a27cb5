package dev.ucxjava.internal.lane.framed;

import dev.ucxjava.internal.lane.Transfer;
import dev.ucxjava.internal.memory.Accelerator.HostBuffer;
import dev.ucxjava.internal.memory.Block;
import dev.ucxjava.internal.memory.BufferPool;
import dev.ucxjava.internal.memory.MemoryKind;
import dev.ucxjava.internal.memory.MemoryOwner;
import dev.ucxjava.internal.os.NativeMemory;
import dev.ucxjava.internal.ucx.IoVectors;
import org.jspecify.annotations.Nullable;

/**
 * Walks a transfer's bytes as spans of host memory: the pieces of a scattered one in turn, and for
 * device memory a window on the host that is copied as it moves. One object serves many in turn.
 */
final class Cursor {
  /** Small enough that the pipe is busy with one while the next is copied. */
  private static final long SMALL_WINDOW = 256 << 10;

  private static final long LARGE_WINDOW = 2 << 20;

  private final DeviceCopier devices;
  private final BufferPool pool;
  private long address;
  private long length;

  /** The bytes after this span. */
  private long left;

  /** The I/O vector and the next piece in it, or the device address of the window. */
  private long origin;

  private long piece;
  private @Nullable HostBuffer window;
  private long windowSize;
  private boolean writes;

  Cursor(DeviceCopier devices, BufferPool pool) {
    this.devices = devices;
    this.pool = pool;
  }

  long address() {
    return address;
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
    writes = forWriting;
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
      return openWindow(size);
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
    HostBuffer host = window;
    if (host == null) {
      return left == 0 || nextPiece();
    }
    long used = address - host.address();
    if (writes && !devices.copy(host.address(), origin, used)) {
      return false;
    }
    origin += used;
    return left == 0 || nextWindow(host);
  }

  /** Copies host bytes in, and moves past them. Returns false as {@link #advance} does. */
  boolean put(long source, long size) {
    for (long done = 0; done < size; ) {
      long count = Math.min(length, size - done);
      NativeMemory.copy(source + done, address, count);
      done += count;
      if (!advance(count)) {
        return false;
      }
    }
    return true;
  }

  void close() {
    if (window != null) {
      window.giveBack().run();
      window = null;
    }
  }

  private boolean nextPiece() {
    address = IoVectors.bufferAt(origin, piece);
    length = Math.min(left, IoVectors.lengthAt(origin, piece++));
    left -= length;
    return true;
  }

  private boolean openWindow(long size) {
    if (!devices.isProvided()) {
      return false;
    }
    windowSize = Math.min(size, size > 4 * LARGE_WINDOW ? LARGE_WINDOW : SMALL_WINDOW);
    HostBuffer host = devices.takeHostBuffer(windowSize);
    if (host == null) {
      Block block = pool.take(windowSize);
      host = new HostBuffer(block.address(), block::release);
    }
    window = host;
    return nextWindow(host);
  }

  private boolean nextWindow(HostBuffer host) {
    address = host.address();
    length = Math.min(left, windowSize);
    left -= length;
    return writes || devices.copy(origin, address, length);
  }
}
