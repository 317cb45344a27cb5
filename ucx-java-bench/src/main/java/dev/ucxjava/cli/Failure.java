package dev.ucxjava.cli;

import dev.ucxjava.UcxException;
import dev.ucxjava.UcxStatus;
import dev.ucxjava.cuda.CudaException;
import java.io.IOException;
import java.io.PrintWriter;
import java.io.UncheckedIOException;
import java.nio.file.AccessDeniedException;
import java.nio.file.NoSuchFileException;
import java.time.Duration;
import java.util.concurrent.CompletionException;
import java.util.concurrent.ExecutionException;
import org.jspecify.annotations.Nullable;

/** Ends a command with a message and an exit status. Only a bug has a cause, and a stack trace. */
public final class Failure extends RuntimeException {
  public static final int FAILED = 1;
  public static final int WRONG_USAGE = 2;
  public static final int TIMED_OUT = 3;

  private static final long serialVersionUID = 1L;

  private final int status;

  private Failure(int status, @Nullable String message, @Nullable Throwable bug) {
    super(message, bug);
    this.status = status;
  }

  public static Failure failed(String message) {
    return new Failure(FAILED, message, null);
  }

  public static Failure wrongUsage(String message) {
    return new Failure(WRONG_USAGE, message, null);
  }

  public static Failure timedOut(String message) {
    return new Failure(TIMED_OUT, message, null);
  }

  /** {@code what} completes "waiting for". */
  public static Failure timedOut(Duration limit, String what) {
    return timedOut("timed out after " + Durations.format(limit) + " waiting for " + what);
  }

  /** Also restores the thread's interrupt. */
  public static Failure interrupted(String what) {
    Thread.currentThread().interrupt();
    return failed("interrupted while waiting for " + what);
  }

  /** What an exception means to the user. */
  public static Failure of(Throwable thrown) {
    boolean wrapper =
        thrown instanceof CompletionException
            || thrown instanceof ExecutionException
            || thrown instanceof UncheckedIOException;
    if (wrapper && thrown.getCause() != null) {
      return of(thrown.getCause());
    }
    return switch (thrown) {
      case Failure failure -> failure;
      case UcxException e ->
          new Failure(e.status() == UcxStatus.TIMED_OUT ? TIMED_OUT : FAILED, e.getMessage(), null);
      case IllegalArgumentException e -> new Failure(WRONG_USAGE, e.getMessage(), null);
      case NoSuchFileException e -> failed(e.getFile() + ": no such file or folder");
      case AccessDeniedException e -> failed(e.getFile() + ": permission denied");
      case IOException _, CudaException _, UnsupportedOperationException _ ->
          new Failure(FAILED, thrown.getMessage(), null);
      case OutOfMemoryError e -> failed("out of memory: " + e.getMessage());
      default -> new Failure(FAILED, "unexpected failure", thrown);
    };
  }

  public int status() {
    return status;
  }

  /** Tells the user, on standard error, and returns the exit status. */
  public int print() {
    return print(new PrintWriter(System.err, false, System.err.charset()));
  }

  int print(PrintWriter errors) {
    errors.println("ucx-java: " + getMessage());
    if (getCause() != null) {
      getCause().printStackTrace(errors);
    }
    errors.flush();
    return status;
  }
}
