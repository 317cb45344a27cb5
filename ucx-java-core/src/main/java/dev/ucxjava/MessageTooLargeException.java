package dev.ucxjava;

/**
 * The message is over the size limit of the worker that would receive it, or could never fit the
 * pool, and was not delivered.
 */
public final class MessageTooLargeException extends UcxException {
  private static final long serialVersionUID = 1L;

  /** Creates the exception. */
  public MessageTooLargeException(String message) {
    super(message, UcxStatus.EXCEEDS_LIMIT);
  }
}
