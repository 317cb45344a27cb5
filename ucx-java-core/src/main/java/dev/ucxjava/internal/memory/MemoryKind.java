package dev.ucxjava.internal.memory;

import dev.ucxjava.internal.ucx.BufferType;

/** Where memory lives, which decides who may touch it and what UCX is told about it. */
@SuppressWarnings("ImmutableEnumChecker") // a buffer type is immutable, though not marked so
public enum MemoryKind {
  HOST(BufferType.HOST),
  /** Lent by the user: host memory, unless UCX finds otherwise. */
  UNKNOWN(BufferType.DETECT),
  CUDA(BufferType.DETECT),
  CUDA_MANAGED(BufferType.DETECT),
  /** A list of other memory. */
  SCATTERED(BufferType.IOV);

  private final BufferType bufferType;

  MemoryKind(BufferType bufferType) {
    this.bufferType = bufferType;
  }

  public boolean isOnDevice() {
    return this == CUDA || this == CUDA_MANAGED;
  }

  public BufferType bufferType() {
    return bufferType;
  }
}
