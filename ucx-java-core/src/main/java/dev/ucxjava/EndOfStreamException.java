package dev.ucxjava;

/** The stream ended before {@link ByteStream#receiveAll} had filled its segment. */
public final class EndOfStreamException extends UcxException {
  private static final long serialVersionUID = 1L;

  /** The bytes that were left. */
  private final long remaining;

  /** Creates the exception. */
  public EndOfStreamException(String operation, long remaining) {
    super(
        operation + " failed: the stream ends after " + remaining + " more bytes",
        UcxStatus.MESSAGE_TRUNCATED);
    this.remaining = remaining;
  }

  /** How many bytes the stream still has; 0 if it ended cleanly before this receive. */
  public long remaining() {
    return remaining;
  }
}
