package dev.ucxjava.internal.connection;

import static org.assertj.core.api.Assertions.assertThat;

import dev.ucxjava.PeerFailedException;
import dev.ucxjava.UcxStatus;
import dev.ucxjava.internal.connection.Connection.State;
import dev.ucxjava.internal.connection.Signals.Signal;
import dev.ucxjava.internal.loader.UcxLibrary;
import org.junit.jupiter.api.Test;

/** The states of a close, one transition at a time. */
class ConnectionTest {
  private final LoneConnection lone = new LoneConnection();
  private final Connection connection = lone.connection;

  @Test
  void theSideThatClosesDrainsSaysGoodbyeAndWaitsForAllThatThePeerSent() {
    connection.flow().queue(1, false);
    connection.close();
    assertSettlesIn(State.DRAINING);
    connection.sendEnded(1, false);
    assertSettlesIn(State.LEAVING, Signal.GOODBYE);
    connection.acknowledgementArrived(1);
    assertSettlesIn(State.CONFIRMED, Signal.GOODBYE);
    connection.traffic().arrived(0);
    assertSettlesIn(State.ENDED, Signal.GOODBYE, Signal.DONE);
    assertThat(connection.failure()).isNull();
  }

  @Test
  void theOtherSideAcknowledgesOnlyOnceItHoldsEveryMessageWhole() {
    connection.goodbyeArrived(1);
    assertSettlesIn(State.PEER_LEAVING);
    connection.traffic().arrived(0);
    connection.addFetches(1);
    assertSettlesIn(State.PEER_LEAVING);
    connection.addFetches(-1);
    assertSettlesIn(State.PEER_CONFIRMED, Signal.ACKNOWLEDGE);
    connection.doneArrived();
    assertSettlesIn(State.ENDED, Signal.ACKNOWLEDGE);
    assertThat(connection.failure()).isNull();
  }

  @Test
  void goodbyesThatCrossEndInOrder() {
    connection.close();
    assertSettlesIn(State.LEAVING, Signal.GOODBYE);
    connection.goodbyeArrived(0);
    assertSettlesIn(State.PEER_CONFIRMED, Signal.GOODBYE, Signal.ACKNOWLEDGE);
    connection.acknowledgementArrived(0);
    assertSettlesIn(State.ENDED, Signal.GOODBYE, Signal.ACKNOWLEDGE, Signal.DONE);
    assertThat(connection.failure()).isNull();
  }

  @Test
  void aLaneThatBreaksBeforeAnyAcknowledgementIsAFailure() {
    UcxLibrary.load();
    connection.close();
    assertSettlesIn(State.LEAVING, Signal.GOODBYE);
    connection.lose(UcxStatus.CONNECTION_RESET.code(), null);
    assertSettlesIn(State.ENDED, Signal.GOODBYE);
    assertThat(connection.failure()).isInstanceOf(PeerFailedException.class);
  }

  @Test
  void anAcknowledgementThatTheDisconnectOvertookStillCounts() {
    connection.close();
    assertSettlesIn(State.LEAVING, Signal.GOODBYE);
    connection.lose(UcxStatus.CONNECTION_RESET.code(), null);
    lone.table.tend(false);
    connection.acknowledgementArrived(0);
    assertSettlesIn(State.ENDED, Signal.GOODBYE);
    assertThat(connection.failure()).isNull();
  }

  @Test
  void answersToNoGoodbyeChangeNothing() {
    connection.acknowledgementArrived(0);
    connection.doneArrived();
    assertSettlesIn(State.OPEN);
  }

  private void assertSettlesIn(State state, Signal... sent) {
    lone.table.tend(true);
    lone.table.tend(true);
    assertThat(connection.state()).isEqualTo(state);
    assertThat(lone.sent).containsExactly(sent);
  }
}
