package dev.ucxjava;

/** UCX's status codes, {@code ucs_status_t}. */
public enum UcxStatus {
  /** No failure. */
  OK(0),
  /** The operation goes on. */
  IN_PROGRESS(1),
  /** No message is pending. */
  NO_MESSAGE(-1),
  /** No resources are available to start the operation. */
  NO_RESOURCE(-2),
  /** A system call or device failed. */
  IO_ERROR(-3),
  /** Memory ran out. */
  NO_MEMORY(-4),
  /** UCX refused a parameter. */
  INVALID_PARAMETER(-5),
  /** No transport reaches the peer. */
  UNREACHABLE(-6),
  /** An address is not valid. */
  INVALID_ADDRESS(-7),
  /** This UCX lacks the function. */
  NOT_IMPLEMENTED(-8),
  /** The message is larger than the buffer. */
  MESSAGE_TRUNCATED(-9),
  /** Nothing progressed. */
  NO_PROGRESS(-10),
  /** A buffer is too small. */
  BUFFER_TOO_SMALL(-11),
  /** The thing named does not exist. */
  NO_ELEMENT(-12),
  /** Some of the connections failed. */
  SOME_CONNECTS_FAILED(-13),
  /** No usable device was found. */
  NO_DEVICE(-14),
  /** The device or address is in use. */
  BUSY(-15),
  /** The operation was cut short. */
  CANCELED(-16),
  /** A shared-memory segment could not be made or attached. */
  SHARED_MEMORY_SEGMENT(-17),
  /** The thing named exists already. */
  ALREADY_EXISTS(-18),
  /** An index is out of range. */
  OUT_OF_RANGE(-19),
  /** A deadline passed. */
  TIMED_OUT(-20),
  /** A limit was exceeded. */
  EXCEEDS_LIMIT(-21),
  /** The operation is not supported. */
  UNSUPPORTED(-22),
  /** The peer said no. */
  REJECTED(-23),
  /** The endpoint is not connected. */
  NOT_CONNECTED(-24),
  /** The peer closed or lost the connection. */
  CONNECTION_RESET(-25),
  /** The peer stopped answering. */
  ENDPOINT_TIMEOUT(-80),
  /** A status with no name here, or a failure that did not come from UCX. */
  OTHER(-100);

  private final int code;

  UcxStatus(int code) {
    this.code = code;
  }

  /** The status with that number in C, or {@link #OTHER}. */
  public static UcxStatus of(int code) {
    for (UcxStatus status : values()) {
      if (status.code == code) {
        return status;
      }
    }
    return OTHER;
  }

  /** The number in C. */
  public int code() {
    return code;
  }
}
