package dev.ucxjava.faults;

import static java.lang.foreign.MemorySegment.NULL;
import static org.assertj.core.api.Assertions.assertThat;

import dev.ucxjava.Context;
import dev.ucxjava.Link;
import dev.ucxjava.PollHandler;
import dev.ucxjava.Poller;
import dev.ucxjava.UcxException;
import dev.ucxjava.Wire;
import dev.ucxjava.testing.Pair;
import dev.ucxjava.testing.Prerequisites;
import dev.ucxjava.testing.Route;
import dev.ucxjava.testing.Waits;
import java.time.Duration;
import java.util.Random;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;

/** Takes two pollers through a handshake in lockstep, and lets one vanish after each step. */
class HandshakeTest implements PollHandler {
  private static final int MOST_STEPS = 40;

  private int opened;

  static Stream<Arguments> handshakes() {
    return Stream.of(true, false)
        .flatMap(
            clientVanishes ->
                Stream.concat(
                    Stream.of(Route.values())
                        .map(route -> Arguments.of(Wire.MANAGED, route, clientVanishes)),
                    Stream.of(Arguments.of(Wire.PLAIN, Route.SHARED_MEMORY, clientVanishes))));
  }

  @ParameterizedTest
  @MethodSource("handshakes")
  void theOtherSideOutlivesIt(Wire wire, Route route, boolean clientVanishes) {
    if (route == Route.TCP) {
      Prerequisites.ucxThatSurvivesChurn();
    }
    try (var context = route.context()) {
      var builder =
          context
              .workerBuilder()
              .wire(wire)
              .connectTimeout(Peer.NEVER)
              .peerTimeout(Peer.NEVER)
              .closeTimeout(Duration.ofMillis(1));
      if (wire == Wire.MANAGED) {
        builder.secret(new byte[] {1});
      }
      Poller survivor = builder.buildPoller();
      for (int steps = 1; opened < 2 && steps < MOST_STEPS; steps++) {
        opened = 0;
        Poller doomed = builder.buildPoller();
        Poller client = clientVanishes ? doomed : survivor;
        Poller server = clientVanishes ? survivor : doomed;
        client.connect(server.listen(Pair.ANY_PORT).localAddress());
        for (int step = 0; step < steps; step++) {
          settle(step % 2 == 0 ? client : server);
        }
        boolean complete = opened == 2;

        doomed.close();

        settle(survivor);
        Waits.until(
            "the survivor has noticed",
            () -> survivor.poll(this) == 0 && survivor.stats().endpoints() == 0);
        opened = complete ? 2 : 0;
      }
      assertThat(opened).as("the sides that had opened in the last round").isEqualTo(2);
    }
  }

  /** A request that UCX read during the close would keep its socket, and corrupt the heap. */
  @Test
  void aClientThatArrivesAsItsServerClosesIsTurnedAway() {
    Prerequisites.ucxThatSurvivesChurn();
    Random random = new Random(Long.getLong("ucxjava.faults.seed", 1));
    try (var context = Context.create()) {
      var builder = context.workerBuilder().wire(Wire.PLAIN).connectTimeout(Peer.NEVER);
      Poller client = builder.buildPoller();
      for (int round = 0; round < 80; round++) {
        Poller server = builder.closeTimeout(Duration.ofMillis(1)).buildPoller();
        client.connect(server.listen(Pair.ANY_PORT).localAddress());
        LockSupport.parkNanos(random.nextInt(2) * 300_000L);
        for (int polls = random.nextInt(1, 4); polls > 0; polls--) {
          client.poll(this);
        }

        server.close();

        Waits.until(
            "the client has noticed",
            () -> client.poll(this) == 0 && client.stats().endpoints() == 0);
      }
    }
  }

  @Override
  public void onConnected(Link link) {
    opened++;
    link.send(1, NULL, 0, 0, 0);
  }

  @Override
  public void onFailed(Link link, long token, UcxException failure) {}

  /**
   * The pauses let UCX's own thread pass on what it has; a step that it misses only comes later.
   */
  private void settle(Poller poller) {
    for (int pause = 0; pause < 3; pause++) {
      LockSupport.parkNanos(300_000);
      for (int i = 0; i < 100; i++) {
        poller.poll(this);
      }
    }
  }
}
