package dev.ucxjava.internal.memory;

import dev.ucxjava.BackPressureException;
import dev.ucxjava.MessageTooLargeException;
import dev.ucxjava.UcxException;
import dev.ucxjava.UcxStatus;

/** The pool's limit leaves no room for a block. */
public final class PoolFullException extends UcxException {
  private static final long serialVersionUID = 1L;

  private final boolean passing;

  PoolFullException(long size, boolean passing, long inUse, long limit) {
    super(
        "no room for "
            + size
            + " bytes in the pool, "
            + (passing ? "where " + inUse + " are in use of a" : "which has a")
            + " poolLimit of "
            + limit,
        UcxStatus.NO_MEMORY);
    this.passing = passing;
  }

  /** Whether there will be room once other blocks have gone back. */
  public boolean isPassing() {
    return passing;
  }

  /** The failure of a send whose bytes had to be copied. */
  public UcxException ofSend() {
    String message = "a send that needs a copy was refused: " + getMessage();
    return passing ? new BackPressureException(message) : new MessageTooLargeException(message);
  }
}
