package dev.ucxjava;

/**
 * Too many sends wait for a peer that is not taking them, or the pool has no room for a copy. This
 * one was not sent; try it again once earlier sends have completed.
 */
public final class BackPressureException extends UcxException {
  private static final long serialVersionUID = 1L;

  /** Creates the exception. */
  public BackPressureException(String message) {
    super(message, UcxStatus.NO_RESOURCE);
  }
}
