package dev.ucxjava.internal.engine;

import dev.ucxjava.EndpointClosedException;
import dev.ucxjava.UcxException;
import dev.ucxjava.internal.engine.Connection.PeerState;
import dev.ucxjava.internal.engine.Connection.State;
import dev.ucxjava.internal.engine.WireFormat.Kind;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The orderly close. UCX's own can lose a completed send, so on the managed wire the side that
 * closes drains its sends and says goodbye, the other acknowledges once it holds them all, and only
 * then is the connection cut. Both sides may do so at once.
 */
public final class Closer {
  private final Engine engine;
  private final List<Connection> closing = new ArrayList<>();

  Closer(Engine engine) {
    this.engine = engine;
  }

  /** Starts to close, and gives up the messages that nobody has taken by the end. */
  public void close(Connection connection) {
    if (connection.state == State.OPEN) {
      connection.released = true;
      connection.state = State.DRAINING;
      begin(connection);
    } else if (connection.state == State.CONNECTING || connection.hasEnded()) {
      abort(connection);
    }
  }

  /** Ends the connection now, whatever is under way. */
  public void abort(Connection connection) {
    connection.released = true;
    if (!connection.hasEnded()) {
      engine.connections.end(
          connection,
          new EndpointClosedException("the endpoint to " + connection + " was aborted"));
    } else if (!engine.isClosed()) {
      engine.mailbox.purge(connection);
      engine.streams.ended(connection);
    }
  }

  void goodbyeArrived(Connection connection, long total) {
    if (connection.peerState == PeerState.STAYING) {
      connection.peerState = PeerState.SAID_GOODBYE;
      connection.peerTotal = total;
      for (Send send : connection.flow.backlog.toList()) {
        send.finish(connection.cutShort(send.describe()));
      }
      begin(connection);
    }
  }

  void acknowledgementArrived(Connection connection, long total) {
    if (connection.state == State.LEAVING) {
      connection.acknowledged = true;
      connection.peerTotal = total;
    }
  }

  void doneArrived(Connection connection) {
    if (connection.peerState == PeerState.ACKNOWLEDGED) {
      engine.connections.end(connection, null);
    }
  }

  boolean anyClosing() {
    return !closing.isEmpty();
  }

  /** Moves each close as far as it can go. */
  void advance() {
    closing.removeIf(Connection::hasEnded);
    for (int i = 0; i < closing.size(); i++) {
      Connection connection = closing.get(i);
      if (connection.lostWith != 0 || !connection.attachments.isEmpty()) {
        continue;
      }
      if (engine.managed) {
        advanceManaged(connection);
      } else {
        advancePlain(connection);
      }
    }
  }

  private void begin(Connection connection) {
    if (connection.deadline == Engine.NEVER) {
      connection.deadline = engine.after(engine.settings.closeTimeout());
      closing.add(connection);
    }
    engine.attachments.closing(connection);
    engine.requestStep();
  }

  private void advanceManaged(Connection connection) {
    if (connection.state == State.DRAINING && connection.unfinishedSends == 0) {
      connection.state = State.LEAVING;
      engine.protocol.say(connection, Kind.GOODBYE, connection.messagesSent);
    }
    boolean holdsAll =
        connection.messagesArrived >= connection.peerTotal && connection.unfinishedFetches == 0;
    if (connection.peerState == PeerState.SAID_GOODBYE && holdsAll) {
      connection.peerState = PeerState.ACKNOWLEDGED;
      engine.protocol.say(connection, Kind.ACKNOWLEDGE, connection.messagesSent);
      failWaitingReceives(connection);
    }
    if (connection.acknowledged && holdsAll) {
      engine.protocol.say(connection, Kind.DONE, 0);
      engine.connections.end(connection, null);
    }
  }

  private void advancePlain(Connection connection) {
    if (connection.state == State.DRAINING
        && connection.unfinishedSends == 0
        && connection.unfinishedFetches == 0) {
      connection.state = State.LEAVING;
      // Past the deadline this request is left behind. It holds none of the user's memory.
      NativeCall.start(engine, "close", null, null, slot -> connection.endpoint.close(false, slot))
          .attach(close -> engine.connections.end(connection, plainFailure(connection, close)), 0);
    }
  }

  private static @Nullable UcxException plainFailure(Connection connection, Operation close) {
    UcxException failure = close.failure();
    return failure == null ? null : Failures.lost(connection, failure.status().code(), false);
  }

  private static void failWaitingReceives(Connection connection) {
    for (Operation operation : connection.operations.toList()) {
      if (operation instanceof Receive && operation.stage() == Operation.Stage.WAITING) {
        operation.finish(connection.cutShort(operation.describe()));
      }
    }
  }
}
