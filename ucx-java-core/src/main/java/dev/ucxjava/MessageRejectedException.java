package dev.ucxjava;

/** The peer did not handle a message as asked. Negative codes are the library's own. */
public final class MessageRejectedException extends UcxException {
  /** The handler threw, or its stage failed. The peer logs the cause, and does not send it. */
  public static final int HANDLER_FAILED = -1;

  /** The handler of a request ended without a reply. */
  public static final int NO_REPLY = -2;

  /** The handler replied, but the reply could not be sent. */
  public static final int REPLY_FAILED = -3;

  /** The peer is draining or has drained. No handler saw the message, so it may be sent again. */
  public static final int CLOSED = -4;

  private static final long serialVersionUID = 1L;

  /** What the handler gave, or one of the constants. */
  private final int code;

  /** What the handler gave, or the meaning of the constant. */
  private final String reason;

  /** Creates the exception, with the code 0. */
  public MessageRejectedException(String message) {
    this(message, 0, message);
  }

  /** Creates the exception. */
  public MessageRejectedException(String message, int code, String reason) {
    super(message, UcxStatus.REJECTED);
    this.code = code;
    this.reason = reason;
  }

  /** The code that the handler gave to {@link ActiveMessage#reject}, or one of the constants. */
  public int code() {
    return code;
  }

  /** The first 400 characters of the handler's reason, or the meaning of a negative code. */
  public String reason() {
    return reason;
  }
}
