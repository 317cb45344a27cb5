package dev.ucxjava;

/**
 * The message is larger than the segment that was to receive it. The message is gone, the segment
 * is untouched, and the endpoint stays usable.
 */
public final class MessageTruncatedException extends UcxException {
  private static final long serialVersionUID = 1L;

  /** The message's size. */
  private final long size;

  /** The segment's size. */
  private final long capacity;

  /** Creates the exception for the receive that {@code operation} describes. */
  public MessageTruncatedException(String operation, long size, long capacity) {
    super(
        operation
            + ": the message has "
            + size
            + " bytes, the segment only "
            + capacity
            + "; pass a larger one, or receive without a segment",
        UcxStatus.MESSAGE_TRUNCATED);
    this.size = size;
    this.capacity = capacity;
  }

  /** The size of the message, in bytes. */
  public long size() {
    return size;
  }

  /** The size of the segment, in bytes. */
  public long capacity() {
    return capacity;
  }
}
