package dev.ucxjava.internal.connection;

import dev.ucxjava.CloseTimeoutException;
import dev.ucxjava.ConnectFailedException;
import dev.ucxjava.EndpointClosedException;
import dev.ucxjava.PeerFailedException;
import dev.ucxjava.UcxException;
import dev.ucxjava.UcxStatus;
import dev.ucxjava.Wire;
import dev.ucxjava.internal.lane.LaneStatus;
import java.time.Duration;
import org.jspecify.annotations.Nullable;

/** Turns a lane's statuses into exceptions that name the peer and the likely cause. */
public final class Failures {
  private static final String PLAIN_MISMATCH =
      "the peer may use the other wire (managed), another setting of peerFailureDetection or"
          + " another UCX version";

  private Failures() {}

  static UcxException ofOperation(String operation, int status) {
    return LaneStatus.isConnectionLoss(status)
        ? new PeerFailedException(
            operation + " failed, as the sender is gone: " + LaneStatus.describe(status),
            UcxStatus.of(status))
        : new UcxException(
            operation + " failed: " + LaneStatus.describe(status) + LaneStatus.hintFor(status),
            UcxStatus.of(status));
  }

  static UcxException stalled(Operation operation) {
    Connection connection = operation.connection();
    return connection != null && connection.hasEnded()
        ? connection.cutShort(operation.describe())
        : new PeerFailedException(
            operation.describe() + " stalled: the rest of the message never came",
            UcxStatus.TIMED_OUT);
  }

  static UcxException connectFailed(
      Connection connection, Wire wire, int code, @Nullable String reason) {
    UcxStatus status = UcxStatus.of(code);
    if (reason != null || wire == Wire.MANAGED) {
      String cause =
          reason != null
              ? reason
              : "it broke off before its hello (" + LaneStatus.describe(code) + ")";
      return new ConnectFailedException("cannot connect to " + connection + ": " + cause, status);
    }
    String cause =
        switch (status) {
          case NOT_CONNECTED -> "nothing listens there";
          case REJECTED ->
              "the listener rejected it: it filters this address out, is full or is closing";
          case UNREACHABLE ->
              "no transport that both sides have reaches it; check TLS and NET_DEVICES, and that"
                  + " both run the same UCX version";
          // UCX 1.22 reports a refusal so if it came while the worker was busy.
          case CONNECTION_RESET -> "either nothing listens there, or " + PLAIN_MISMATCH;
          default -> PLAIN_MISMATCH;
        };
    return new ConnectFailedException(
        "cannot connect to "
            + connection
            + " ("
            + LaneStatus.describe(code)
            + "): "
            + cause
            + LaneStatus.hintFor(code),
        status);
  }

  static UcxException connectTimedOut(Connection connection, Wire wire, Duration timeout) {
    return new ConnectFailedException(
        "no answer from "
            + connection
            + " within "
            + format(timeout)
            + " (connectTimeout): it is out of reach, frozen, not polling or another service"
            + (wire == Wire.PLAIN ? "; or " + PLAIN_MISMATCH : ""),
        UcxStatus.TIMED_OUT);
  }

  public static UcxException lost(Connection connection, int status, String explanation) {
    return new PeerFailedException(
        "lost the connection to "
            + connection
            + " ("
            + LaneStatus.describe(status)
            + "): "
            + explanation,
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

  public static UcxException violation(Connection connection, String what) {
    String message = connection + " does not speak this library's protocol: " + what;
    return connection.isConnecting()
        ? new ConnectFailedException(message, UcxStatus.UNSUPPORTED)
        : new PeerFailedException(message, UcxStatus.UNSUPPORTED);
  }

  static UcxException closeTimedOut(Connection connection, Duration timeout) {
    return new CloseTimeoutException(
        "the close of the connection to "
            + connection
            + " did not finish within "
            + format(timeout)
            + " (closeTimeout), with "
            + connection.flow().unfinishedSends()
            + " sends that the peer has not taken");
  }

  /** For an operation whose connection has ended for that reason, or in order if it is null. */
  static UcxException cutShort(
      String operation, @Nullable UcxException reason, boolean closedHere) {
    if (reason == null || reason instanceof EndpointClosedException) {
      String closer = closedHere ? "this side" : "the peer";
      return new EndpointClosedException(operation + " failed: " + closer + " closed the endpoint");
    }
    String message = operation + " failed: " + reason.getMessage();
    return reason instanceof CloseTimeoutException
        ? new EndpointClosedException(message)
        : new PeerFailedException(message, reason.status());
  }

  public static String format(Duration duration) {
    long millis = duration.toMillis();
    return millis % 1000 == 0 ? millis / 1000 + " s" : millis + " ms";
  }
}
