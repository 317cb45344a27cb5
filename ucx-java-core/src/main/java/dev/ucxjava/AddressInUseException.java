package dev.ucxjava;

/** Another socket already listens on the address. */
public final class AddressInUseException extends UcxException {
  private static final long serialVersionUID = 1L;

  /** Creates the exception. */
  public AddressInUseException(String message) {
    super(message, UcxStatus.BUSY);
  }
}
