package dev.ucxjava.internal.ucx;

import dev.ucxjava.internal.bindings.ucp.ucp_dt_iov;
import dev.ucxjava.internal.os.NativeMemory;

/** Arrays of {@code ucp_dt_iov_t} on the C heap, by address. */
public final class IoVectors {
  static final long ENTRY = ucp_dt_iov.sizeof();
  private static final long BUFFER = ucp_dt_iov.buffer$offset();
  private static final long LENGTH = ucp_dt_iov.length$offset();

  private IoVectors() {}

  /** An array that {@link NativeMemory#free} frees. */
  public static long allocate(int entries) {
    return NativeMemory.allocateZeroed(Math.max(1, entries) * ENTRY);
  }

  public static void set(long array, int index, long buffer, long length) {
    NativeMemory.putLong(array + index * ENTRY + BUFFER, buffer);
    NativeMemory.putLong(array + index * ENTRY + LENGTH, length);
  }

  public static long bufferAt(long array, long index) {
    return NativeMemory.getLong(array + index * ENTRY + BUFFER);
  }

  public static long lengthAt(long array, long index) {
    return NativeMemory.getLong(array + index * ENTRY + LENGTH);
  }

  /** Copies the bytes to the array's host buffers, which must have room for them. */
  static void scatter(long data, long size, long array) {
    for (long done = 0, entry = array; done < size; entry += ENTRY) {
      long length = Math.min(size - done, NativeMemory.getLong(entry + LENGTH));
      NativeMemory.copy(data + done, NativeMemory.getLong(entry + BUFFER), length);
      done += length;
    }
  }
}
