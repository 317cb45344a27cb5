package dev.ucxjava.internal.ucx.abi;

import dev.ucxjava.UcxException;
import dev.ucxjava.UcxStatus;
import dev.ucxjava.internal.bindings.ucp.Ucp;
import dev.ucxjava.internal.os.LockLimit;
import dev.ucxjava.internal.os.NativeMemory;

/** What UCX's calls return: a status, or from an {@code _nbx} call either that or a request. */
public final class Status {
  public static final int OK = Ucp.UCS_OK();

  private Status() {}

  public static boolean isRequest(long result) {
    return result > 0;
  }

  /** Whether the status says that the connection is gone. Which one a dead peer gives varies. */
  public static boolean isConnectionLoss(int status) {
    return status <= Ucp.UCS_ERR_FIRST_LINK_FAILURE()
        || switch (UcxStatus.of(status)) {
          case CONNECTION_RESET, NOT_CONNECTED, UNREACHABLE, IO_ERROR, CANCELED, TIMED_OUT -> true;
          default -> false;
        };
  }

  /** UCX's own words for the status. */
  public static String describe(int status) {
    return NativeMemory.getString(Ucp.ucs_status_string((byte) status));
  }

  public static UcxException failure(String operation, int status) {
    return new UcxException(
        operation + " failed: " + describe(status) + LockLimit.OF_PROCESS.hintFor(status),
        UcxStatus.of(status));
  }

  public static void check(String operation, int status) {
    if (status != OK) {
      throw failure(operation, status);
    }
  }
}
