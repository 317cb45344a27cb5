package dev.ucxjava;

/** A failure of UCX or of this library. */
public class UcxException extends RuntimeException {
  private static final long serialVersionUID = 1L;

  /** Creates an exception with the given message. */
  public UcxException(String message) {
    super(message);
  }

  /** Creates an exception with the given message and cause. */
  public UcxException(String message, Throwable cause) {
    super(message, cause);
  }
}
