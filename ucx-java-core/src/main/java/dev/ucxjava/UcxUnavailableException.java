package dev.ucxjava;

/** UCX could not be loaded. The message names every place tried, the cause and the remedy. */
public final class UcxUnavailableException extends UcxException {
  private static final long serialVersionUID = 1L;

  /** Creates an exception with the given message. */
  public UcxUnavailableException(String message) {
    super(message);
  }
}
