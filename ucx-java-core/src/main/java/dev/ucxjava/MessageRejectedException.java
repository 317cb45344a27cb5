package dev.ucxjava;

/**
 * The peer's handler rejected the message, failed, or ended without the reply that was asked for.
 */
public final class MessageRejectedException extends UcxException {
  private static final long serialVersionUID = 1L;

  /** Creates the exception. */
  public MessageRejectedException(String message) {
    super(message, UcxStatus.REJECTED);
  }
}
