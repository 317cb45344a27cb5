package dev.ucxjava.internal.os;

import dev.ucxjava.UcxException;
import dev.ucxjava.UcxStatus;
import dev.ucxjava.internal.bindings.libc.Libc;

/** Linux's error numbers, negated as the calls of this package return them. */
public final class Errno {
  public static final int INTERRUPTED = -4;
  public static final int AGAIN = -11;
  public static final int NO_MEMORY = -12;
  public static final int SYSTEM_OUT_OF_DESCRIPTORS = -23;
  public static final int OUT_OF_DESCRIPTORS = -24;
  public static final int BROKEN_PIPE = -32;

  public static final int ADDRESS_IN_USE = -98;
  public static final int NETWORK_UNREACHABLE = -101;
  public static final int RESET = -104;
  public static final int NO_BUFFERS = -105;
  public static final int TIMED_OUT = -110;
  public static final int REFUSED = -111;
  public static final int HOST_UNREACHABLE = -113;
  public static final int IN_PROGRESS = -115;

  private Errno() {}

  public static boolean isTransient(int error) {
    return error == AGAIN || error == INTERRUPTED;
  }

  /** Whether the process or the system has run out of something that may come free again. */
  public static boolean isExhaustion(int error) {
    return error == OUT_OF_DESCRIPTORS
        || error == SYSTEM_OUT_OF_DESCRIPTORS
        || error == NO_MEMORY
        || error == NO_BUFFERS;
  }

  public static String describe(int error) {
    String text = NativeMemory.getString(Libc.strerror(-error));
    return error == OUT_OF_DESCRIPTORS ? text + "; raise ulimit -n" : text;
  }

  public static UcxStatus statusOf(int error) {
    return switch (error) {
      case REFUSED -> UcxStatus.NOT_CONNECTED;
      case RESET, BROKEN_PIPE -> UcxStatus.CONNECTION_RESET;
      case NETWORK_UNREACHABLE, HOST_UNREACHABLE -> UcxStatus.UNREACHABLE;
      case TIMED_OUT -> UcxStatus.TIMED_OUT;
      default -> isExhaustion(error) ? UcxStatus.NO_RESOURCE : UcxStatus.IO_ERROR;
    };
  }

  /** Returns the result, or throws if it is an error. */
  static int check(String what, int result) {
    if (result < 0) {
      throw new UcxException(what + " failed: " + describe(result), statusOf(result));
    }
    return result;
  }
}
