package dev.ucxjava.internal.engine;

import static org.assertj.core.api.Assertions.assertThat;

import dev.ucxjava.CloseTimeoutException;
import dev.ucxjava.ConnectFailedException;
import dev.ucxjava.PeerFailedException;
import dev.ucxjava.internal.connect.Acceptor;
import dev.ucxjava.internal.connection.Connection;
import dev.ucxjava.internal.connection.Connection.State;
import dev.ucxjava.internal.connection.Owner;
import dev.ucxjava.testing.Pair;
import java.lang.foreign.MemorySegment;
import java.time.Duration;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

/** Two real engines on one thread and on the test's own time, in which a minute passes at once. */
class SimulatedTimeTest {
  private static final Duration MARGIN = Duration.ofSeconds(1);

  private final AtomicLong time = new AtomicLong();
  private final BareEngine client = new BareEngine(time::get);
  private final BareEngine server = new BareEngine(time::get);
  private final Acceptor acceptor =
      server.engine.parts().connector().listen(Pair.ANY_PORT, Runnable::run);
  private Connection accepted;

  @AfterEach
  void close() {
    client.close();
    server.close();
  }

  @Test
  void aConnectThatIsNotAnsweredEndsAtItsTimeout() {
    Connection dialled = client.dial(acceptor.localAddress());

    assertEndsAtTheTimeout(dialled);
    assertThat(dialled.failure())
        .isInstanceOf(ConnectFailedException.class)
        .hasMessageContaining("within 60 s");
  }

  @Test
  void aPeerThatStopsIsGivenUpAtThePeerTimeout() {
    Connection dialled = connect();

    assertEndsAtTheTimeout(dialled);
    assertThat(dialled.failure())
        .isInstanceOf(PeerFailedException.class)
        .hasMessageContaining("peerTimeout");
  }

  @Test
  void aCloseThatIsNotAnsweredEndsAtItsTimeout() {
    Connection dialled = connect();
    dialled.close();
    pass(MARGIN.multipliedBy(20), client);
    // A sign of life, so that the peer's timeout runs out later than the close's.
    accepted.lane().heartbeat();

    pass(BareEngine.TIMEOUT.minus(MARGIN.multipliedBy(21)), client);
    assertThat(dialled.state()).isEqualTo(State.LEAVING);
    pass(MARGIN.multipliedBy(2), client);
    assertThat(dialled.failure()).isInstanceOf(CloseTimeoutException.class);
  }

  @Test
  void aQuietEngineSleepsLongerButNeverPastAHeartbeatOrAfterWork() {
    Connection dialled = connect();
    pass(Duration.ofSeconds(10), client, server);
    assertThat(Duration.ofNanos(client.engine.sleepNanos())).hasMillis(500);

    dialled.liveness().watch(1600);
    assertThat(Duration.ofNanos(client.engine.sleepNanos())).hasMillis(100);

    dialled.close();
    client.engine.step();
    assertThat(client.engine.sleepNanos()).isEqualTo(Engine.TICK_NANOS);
  }

  @Test
  void heartbeatsKeepAnIdleConnectionForAnHour() {
    Connection dialled = connect();

    pass(Duration.ofHours(1), client, server);

    assertThat(dialled.takesSends()).isTrue();
    assertThat(accepted.takesSends()).isTrue();
  }

  @Test
  void aTransferThatNobodyTakesEarnsNoLongerSpinForGood() {
    Connection dialled = connect();
    var data = MemorySegment.ofArray(new byte[4 << 20]);
    var memory = client.transfers.payloads().forSending(data, 0, data.byteSize());

    client.transfers.sender().tagged(dialled, 1, data, 0, data.byteSize(), memory);
    assertThat(client.engine.expectsTransferToEnd()).isTrue();

    pass(MARGIN, client, server);
    assertThat(client.engine.isTransferring()).isTrue();
    assertThat(client.engine.expectsTransferToEnd()).isFalse();
  }

  private Connection connect() {
    acceptor.passOnTo(
        pending -> accepted = server.engine.parts().connector().accept(pending, _ -> Owner.NOBODY));
    Connection dialled = client.dial(acceptor.localAddress());
    client.stepUntil(
        () -> {
          time.addAndGet(TimeUnit.MILLISECONDS.toNanos(1));
          server.engine.expectDelay();
          server.engine.step();
          return dialled.takesSends();
        });
    return dialled;
  }

  private void assertEndsAtTheTimeout(Connection connection) {
    pass(BareEngine.TIMEOUT.minus(MARGIN), client);
    assertThat(connection.hasEnded()).isFalse();
    pass(MARGIN.multipliedBy(2), client);
    assertThat(connection.hasEnded()).isTrue();
  }

  private void pass(Duration duration, BareEngine... running) {
    for (long tenths = duration.toMillis() / 100; tenths > 0; tenths--) {
      time.addAndGet(TimeUnit.MILLISECONDS.toNanos(100));
      for (BareEngine each : running) {
        each.engine.expectDelay();
        each.engine.step();
      }
    }
  }
}
