package dev.ucxjava.internal.connect;

import dev.ucxjava.Transport;
import dev.ucxjava.UcxException;
import dev.ucxjava.internal.connection.Connection;
import dev.ucxjava.internal.connection.LaneCall;
import dev.ucxjava.internal.connection.Operations;
import dev.ucxjava.internal.connection.Outcome;
import dev.ucxjava.internal.connection.Signals;
import dev.ucxjava.internal.health.Slowdowns;
import dev.ucxjava.internal.jfr.Flight;
import dev.ucxjava.internal.lane.Lane;
import java.net.InetSocketAddress;
import java.util.List;

/** How a connection on one wire opens, and how it tells its peer that it closes. */
public abstract class Handshake implements Signals {
  final Operations operations;
  private final Slowdowns slowdowns;

  Handshake(Operations operations, Slowdowns slowdowns) {
    this.operations = operations;
    this.slowdowns = slowdowns;
  }

  /** Goes on with a connection that this side has begun. */
  abstract void dialled(Connection connection);

  /** Goes on with a connection that a listener has accepted. */
  abstract void accepted(Connection connection);

  final void whenReady(Connection connection, Runnable action) {
    Outcome ready =
        wait -> {
          UcxException failure = wait.failure();
          if (failure != null) {
            connection.lose(failure.status().code(), null);
          } else if (!connection.hasEnded()) {
            action.run();
          }
        };
    LaneCall.start(operations, "connect", null, connection.lane()::awaitReady).attach(ready, 0);
  }

  /** Only once the lane is ready are its transports those that will carry the messages. */
  final void announce(Connection connection) {
    List<Transport> transports = connection.transports();
    Flight.connected(connection, transports, connection.age());
    Lane lane = connection.lane();
    InetSocketAddress local = lane.localAddress();
    String fallback = lane.fallbackReason();
    if (fallback != null) {
      slowdowns.fellBack(connection, fallback);
    } else {
      slowdowns.connected(transports, local, lane.remoteAddress());
    }
  }
}
