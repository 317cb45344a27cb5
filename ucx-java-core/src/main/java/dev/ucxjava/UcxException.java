package dev.ucxjava;

/** A failure of UCX or of a peer. Each failure that a caller can act on has a subclass. */
public class UcxException extends RuntimeException {
  private static final long serialVersionUID = 1L;

  /** What UCX reported, or the status closest to the failure. */
  private final UcxStatus status;

  /** Creates an exception that did not come from UCX. */
  public UcxException(String message) {
    this(message, UcxStatus.OTHER);
  }

  /** Creates an exception that did not come from UCX, with its cause. */
  public UcxException(String message, Throwable cause) {
    super(message, cause);
    this.status = UcxStatus.OTHER;
  }

  /** Creates an exception with a status. */
  public UcxException(String message, UcxStatus status) {
    super(message);
    this.status = status;
  }

  /** What UCX reported, or the status closest to the failure. */
  public UcxStatus status() {
    return status;
  }
}
