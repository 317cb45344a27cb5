package dev.ucxjava;

/** The operation was cut short because one side closed the endpoint or its worker. */
public final class EndpointClosedException extends UcxException {
  private static final long serialVersionUID = 1L;

  /** Creates the exception. */
  public EndpointClosedException(String message) {
    super(message, UcxStatus.CANCELED);
  }
}
