package dev.ucxjava;

/**
 * The peer died, fell silent, broke the protocol or cannot be reached. The endpoint is finished;
 * connect again.
 */
public final class PeerFailedException extends UcxException {
  private static final long serialVersionUID = 1L;

  /** Creates the exception. */
  public PeerFailedException(String message, UcxStatus status) {
    super(message, status);
  }
}
