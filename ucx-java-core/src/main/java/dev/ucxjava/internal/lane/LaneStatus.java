package dev.ucxjava.internal.lane;

import dev.ucxjava.UcxStatus;
import dev.ucxjava.internal.os.LockLimit;
import dev.ucxjava.internal.ucx.abi.Status;

/** What a lane answers: one of these, or the code of a {@link UcxStatus} that is a failure. */
public final class LaneStatus {
  public static final int OK = 0;

  /** The lane will call {@link Transfer#completed}. */
  public static final int PENDING = 1;

  private LaneStatus() {}

  public static boolean isPending(int status) {
    return status > OK;
  }

  public static boolean isConnectionLoss(int status) {
    return Status.isConnectionLoss(status);
  }

  /** An ending for the message of a failure that a limit of the process could explain. */
  public static String hintFor(int status) {
    return LockLimit.OF_PROCESS.hintFor(status);
  }

  public static String describe(int status) {
    return Status.describe(status);
  }
}
