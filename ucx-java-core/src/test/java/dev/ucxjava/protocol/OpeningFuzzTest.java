package dev.ucxjava.protocol;

import static dev.ucxjava.protocol.RawSocket.NOTHING;
import static dev.ucxjava.protocol.RawSocket.join;
import static dev.ucxjava.protocol.RawSocket.words;
import static dev.ucxjava.testing.Waits.await;
import static dev.ucxjava.testing.Waits.failureOf;
import static org.assertj.core.api.Assertions.assertThat;

import dev.ucxjava.ConnectFailedException;
import dev.ucxjava.protocol.Opening.Identity;
import dev.ucxjava.testing.Waits;
import java.util.Arrays;
import java.util.HashSet;
import java.util.Set;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

/** Damages the greeting, the records and the hello, for a listener and for a dialling worker. */
@Timeout(1800)
class OpeningFuzzTest {
  private final Noise noise = new Noise();
  private final CapturedLog log = new CapturedLog();
  private final LibrarySide host = new LibrarySide();
  private final RawSocket.Door door = new RawSocket.Door();
  private final Set<String> outcomes = new HashSet<>();

  @AfterEach
  void close() throws InterruptedException {
    try (log;
        door;
        host) {
      Waits.until("only the bystander is left", () -> host.worker.stats().endpoints() == 1);
      host.checkBystander();
      host.discardAccepted();
      log.requireNoException();
    }
  }

  @Test
  void aDamagedOpeningEndsInAConnectionOrANamedError() {
    for (int round = 0; round < Noise.rounds(); round++) {
      playClient(damagedOpening(Opening.INTRODUCTION));
      playServer(damagedOpening(Opening.WELCOME));
    }
    assertOutcomes("opened", "began with the bytes", "a record of type", "its hello");
  }

  @Test
  void anyRecordsInATrialEndInAConnectionOrANamedError() {
    Identity neighbour = host.neighbour();
    for (int round = 0; round < Noise.rounds() / 5; round++) {
      playClient(trial(Opening.INTRODUCTION, neighbour));
      playServer(trial(Opening.WELCOME, neighbour));
    }
    assertOutcomes("opened", "cut short", "during the trial");
  }

  private byte[] damagedOpening(int type) {
    byte[][] parts = {
      Opening.greeting(NOTHING),
      Opening.record(type, new byte[Opening.PROOF_SIZE], Identity.WITHOUT_UCX.encode()),
      SocketPeer.hello(60_000).encode()
    };
    int part = noise.below(parts.length);
    parts[part] = noise.mutate(parts[part]);
    return join(parts);
  }

  private byte[] trial(int type, Identity neighbour) {
    byte[] bytes =
        join(
            Opening.greeting(NOTHING),
            Opening.record(type, new byte[Opening.PROOF_SIZE], neighbour.encode()));
    for (int records = noise.below(4); records > 0; records--) {
      int next = noise.oneIn(4) ? noise.below(10) : Opening.TICKET + noise.below(2);
      // The segment's id stays -1, as any other might be that of another program.
      byte[] contents =
          join(words(noise.word(), noise.word(), noise.word(), noise.word(), -1), noise.bytes(500));
      bytes =
          join(
              bytes,
              Opening.record(
                  next, Arrays.copyOf(contents, noise.below(noise.oneIn(2) ? 64 : 540))));
    }
    return join(
        bytes,
        Opening.record(Opening.FALL_BACK, noise.bytes(noise.below(1000))),
        SocketPeer.hello(60_000).encode());
  }

  private void playClient(byte[] bytes) {
    try (var socket = RawSocket.dial(host.address)) {
      noise.dribble(socket, bytes);
      socket.finish();
    }
  }

  private void playServer(byte[] bytes) {
    var connecting = host.worker.connect(door.address());
    try (var socket = door.accept()) {
      noise.dribble(socket, bytes);
      socket.finish();
    }
    if (await(connecting.handle((endpoint, _) -> endpoint != null))) {
      outcomes.add("opened");
      await(connecting).abort();
    } else {
      Throwable failure = failureOf(connecting);
      assertThat(failure)
          .isInstanceOf(ConnectFailedException.class)
          .hasMessageNotContaining("Exception");
      outcomes.add(failure.getMessage());
    }
  }

  /** Shows that the noise has reached each parser. */
  private void assertOutcomes(String... parts) {
    assertThat(String.join("\n", outcomes)).contains(parts);
  }
}
