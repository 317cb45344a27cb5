package dev.ucxjava.cuda;

/** A failed CUDA call, or CUDA's absence. The message names the operation and the cause. */
public final class CudaException extends RuntimeException {
  private static final long serialVersionUID = 1L;

  private final int code;

  CudaException(String message, int code) {
    super(message);
    this.code = code;
  }

  /** Returns the {@code cudaError_t}; {@code cudaErrorNoDevice} (100) if CUDA is unavailable. */
  public int code() {
    return code;
  }

  /** Returns whether an allocation failed for lack of memory, which a later one may find. */
  public boolean isOutOfMemory() {
    return code == CudaCalls.OUT_OF_MEMORY;
  }
}
