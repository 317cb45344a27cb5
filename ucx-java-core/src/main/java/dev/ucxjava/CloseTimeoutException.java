package dev.ucxjava;

/** A close missed its deadline, so the peer may not have everything that was sent. */
public final class CloseTimeoutException extends UcxException {
  private static final long serialVersionUID = 1L;

  /** Creates the exception. */
  public CloseTimeoutException(String message) {
    super(message, UcxStatus.TIMED_OUT);
  }
}
