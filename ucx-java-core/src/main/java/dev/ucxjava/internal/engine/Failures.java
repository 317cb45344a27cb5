package dev.ucxjava.internal.engine;

import dev.ucxjava.ConnectFailedException;
import dev.ucxjava.PeerFailedException;
import dev.ucxjava.UcxException;
import dev.ucxjava.UcxStatus;
import dev.ucxjava.internal.ucx.LockLimit;
import dev.ucxjava.internal.ucx.Status;
import java.time.Duration;

/** Turns UCX's statuses into exceptions that name the peer and the likely cause. */
final class Failures {
  private static final String MISMATCH =
      "the peer may use the other wire, another setting of peerFailureDetection or another UCX"
          + " version";

  private Failures() {}

  static UcxException ofOperation(String operation, int status) {
    return Status.isConnectionLoss(status)
        ? new PeerFailedException(
            operation + " failed, as the sender is gone: " + Status.describe(status),
            UcxStatus.of(status))
        : Status.failure(operation, status);
  }

  static UcxException stalled(Operation operation) {
    Connection connection = operation.connection;
    return connection != null && connection.hasEnded()
        ? connection.cutShort(operation.describe())
        : new PeerFailedException(
            operation.describe() + " stalled: the rest of the message never came",
            UcxStatus.TIMED_OUT);
  }

  static UcxException connectFailed(Connection connection, int code) {
    UcxStatus status = UcxStatus.of(code);
    String cause =
        switch (status) {
          case NOT_CONNECTED -> "nothing listens there";
          case REJECTED ->
              "the listener rejected it: it uses the other wire, filters this address out or is"
                  + " closing";
          case UNREACHABLE ->
              "no transport that both sides have reaches it; check TLS and NET_DEVICES, and that"
                  + " both run the same UCX version";
          // UCX 1.22 reports a refusal so if it came while the worker was busy.
          case CONNECTION_RESET -> "either nothing listens there, or " + MISMATCH;
          default -> MISMATCH;
        };
    return new ConnectFailedException(
        "cannot connect to "
            + connection
            + " ("
            + Status.describe(code)
            + "): "
            + cause
            + LockLimit.OF_PROCESS.hintFor(code),
        status);
  }

  static UcxException connectTimedOut(Connection connection, Duration timeout) {
    return new ConnectFailedException(
        "no answer from "
            + connection
            + " within "
            + format(timeout)
            + ": it may be no UCX listener, or frozen; or "
            + MISMATCH,
        UcxStatus.TIMED_OUT);
  }

  static UcxException lost(Connection connection, int status, boolean managed) {
    return new PeerFailedException(
        "lost the connection to "
            + connection
            + " ("
            + Status.describe(status)
            + (managed
                ? "): the peer died, aborted or was cut off"
                : "): the peer closed it or died, which look alike on the plain wire"),
        UcxStatus.of(status));
  }

  static UcxException silent(Connection connection, Duration timeout) {
    return new PeerFailedException(
        "heard nothing from "
            + connection
            + " for "
            + format(timeout)
            + " (peerTimeout): it is frozen, cut off or not polling",
        UcxStatus.TIMED_OUT);
  }

  static UcxException violation(Connection connection, String what) {
    String message = connection + " does not speak this library's protocol: " + what;
    return connection.state == Connection.State.CONNECTING
        ? new ConnectFailedException(message, UcxStatus.UNSUPPORTED)
        : new PeerFailedException(message, UcxStatus.UNSUPPORTED);
  }

  static String format(Duration duration) {
    long millis = duration.toMillis();
    return millis % 1000 == 0 ? millis / 1000 + " s" : millis + " ms";
  }
}
