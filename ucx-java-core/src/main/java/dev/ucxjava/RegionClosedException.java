package dev.ucxjava;

/** The owner has closed the region, or never had it. */
public final class RegionClosedException extends UcxException {
  private static final long serialVersionUID = 1L;

  /** Creates the exception. */
  public RegionClosedException(String message) {
    super(message, UcxStatus.NO_ELEMENT);
  }
}
