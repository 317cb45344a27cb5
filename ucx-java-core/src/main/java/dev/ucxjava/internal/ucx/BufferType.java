package dev.ucxjava.internal.ucx;

/** What UCX is told about the buffer of an operation. */
public enum BufferType {
  /** Contiguous host memory, which spares UCX from asking a GPU driver. */
  HOST,
  /** Contiguous memory of a type that UCX finds out. */
  DETECT,
  /** An array of {@code ucp_dt_iov_t}. */
  IOV;

  /** Copies bytes into such a buffer, which must not be a device's. */
  public void fill(long buffer, long source, long size) {
    if (this == IOV) {
      IoVectors.scatter(source, size, buffer);
    } else {
      NativeMemory.copy(source, buffer, size);
    }
  }
}
