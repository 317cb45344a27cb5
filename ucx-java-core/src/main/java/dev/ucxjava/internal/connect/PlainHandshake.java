package dev.ucxjava.internal.connect;

import dev.ucxjava.UcxException;
import dev.ucxjava.internal.connection.Connection;
import dev.ucxjava.internal.connection.Failures;
import dev.ucxjava.internal.connection.LaneCall;
import dev.ucxjava.internal.connection.Operation;
import dev.ucxjava.internal.health.Slowdowns;
import dev.ucxjava.internal.transfer.Sender;
import dev.ucxjava.internal.transfer.Transfers;

/** Adds nothing on the wire: a connection opens and closes as its lane does. */
public final class PlainHandshake extends Handshake {
  private final Sender sender;

  public PlainHandshake(Transfers transfers, Slowdowns slowdowns) {
    super(transfers.operations(), slowdowns);
    this.sender = transfers.sender();
  }

  @Override
  void dialled(Connection connection) {
    whenReady(
        connection,
        () -> {
          connection.open();
          announce(connection);
        });
  }

  /** It opens at once, as its messages may come before the lane is ready to send. */
  @Override
  void accepted(Connection connection) {
    connection.flow().pause(true);
    connection.open();
    whenReady(
        connection,
        () -> {
          connection.flow().pause(false);
          announce(connection);
          sender.resume(connection);
        });
  }

  /** The goodbye is the lane's own close, and with no peer's answer no other signal is due. */
  @Override
  public void send(Connection to, Signal signal, long argument) {
    if (signal != Signal.GOODBYE) {
      throw new IllegalStateException("the plain wire has no " + signal);
    }
    // Past the deadline this request is left behind. It holds none of the user's memory.
    LaneCall.start(operations, "close", null, to.lane()::close)
        .attach(close -> closed(to, close), 0);
  }

  @Override
  public boolean mayLeave(Connection connection) {
    return !connection.isFetching();
  }

  @Override
  public String explainLoss() {
    return "the peer closed it or died, which look alike on the plain wire";
  }

  private void closed(Connection connection, Operation close) {
    UcxException failure = close.failure();
    connection.end(
        failure == null ? null : Failures.lost(connection, failure.status().code(), explainLoss()));
  }
}
