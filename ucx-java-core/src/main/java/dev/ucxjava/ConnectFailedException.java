package dev.ucxjava;

/** A connection was refused, rejected or not answered in time. The status tells which. */
public final class ConnectFailedException extends UcxException {
  private static final long serialVersionUID = 1L;

  /** Creates the exception. */
  public ConnectFailedException(String message, UcxStatus status) {
    super(message, status);
  }
}
