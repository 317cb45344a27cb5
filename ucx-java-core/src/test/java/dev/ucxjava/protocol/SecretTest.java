package dev.ucxjava.protocol;

import static dev.ucxjava.protocol.LibrarySide.pattern;
import static dev.ucxjava.protocol.RawSocket.NOTHING;
import static dev.ucxjava.protocol.RawSocket.join;
import static dev.ucxjava.testing.Waits.await;
import static dev.ucxjava.testing.Waits.failureOf;
import static org.assertj.core.api.Assertions.assertThat;

import dev.ucxjava.ConnectFailedException;
import dev.ucxjava.Worker;
import dev.ucxjava.WorkerAddress;
import dev.ucxjava.protocol.Opening.Identity;
import dev.ucxjava.testing.Pair;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

/** Whoever lacks the secret or the address's key gets nothing, and keeps nobody out. */
class SecretTest {
  private static final byte[] SECRET = pattern(32, 1);
  private static final byte[] OTHER = pattern(32, 2);

  /** It claims every lane, so that a server which let it in would send a ticket. */
  private static final byte[] CLAIM = new Identity(1, 0, 0, 7, 0).encode();

  private final LibrarySide host = new LibrarySide(builder -> builder.secret(SECRET));

  @AfterEach
  void close() {
    host.close();
  }

  @Test
  void aWorkerWithAnotherSecretOrNoneIsToldSo() {
    try (var log = new CapturedLog()) {
      assertThat(failureOf(host.builder().secret(OTHER).build().connect(host.address)))
          .isInstanceOf(ConnectFailedException.class)
          .hasMessageContaining("it has another secret");
      log.await("away, as it does not have the secret");
    }
    assertThat(failureOf(host.builder().build().connect(host.address)))
        .isInstanceOf(ConnectFailedException.class)
        .hasMessageContaining("it demands a secret, and this worker has none");
  }

  @Test
  void aWorkerWithASecretRefusesAServerWithNone() {
    var open = host.builder().build().listen(Pair.ANY_PORT, host::accept);
    assertThat(failureOf(host.worker.connect(open.localAddress())))
        .hasMessageContaining("this worker demands a secret, and it has none");
  }

  @Test
  void aWrongProofGetsOnlyItsRefusal() {
    assertRefused(host.address, OTHER, "CLIENT");
    assertRefused(host.address, NOTHING, "CLIENT");
    assertRefused(host.address, SECRET, "SERVER");
  }

  @Test
  void aReplayedOpeningGetsOnlyItsRefusal() {
    byte[] greeting = Opening.greeting(SECRET);
    byte[] introduction;
    try (var first = RawSocket.dial(host.address)) {
      first.write(greeting);
      byte[] proof = Opening.proof(SECRET, greeting, Opening.readGreeting(first, SECRET), "CLIENT");
      introduction = Opening.record(Opening.INTRODUCTION, proof, CLAIM);
      first.write(introduction);
      Opening.readRecord(first, Opening.WELCOME);
    }
    try (var replay = RawSocket.dial(host.address)) {
      replay.write(greeting, introduction);
      Opening.readGreeting(replay, SECRET);
      assertThat(replay.readToEnd()).isEqualTo(Opening.record(Opening.WRONG_SECRET));
    }
  }

  @Test
  void aServerThatReflectsTheGreetingAndTheProofGetsNothingMore() {
    try (var door = new RawSocket.Door()) {
      var connecting = host.worker.connect(door.address());
      try (var mirror = door.accept()) {
        mirror.write(Opening.readGreeting(mirror, SECRET));
        mirror.write(
            Opening.record(Opening.WELCOME, Opening.readRecord(mirror, Opening.INTRODUCTION)));
        assertThat(mirror.readToEnd()).isEmpty();
      }
      assertThat(failureOf(connecting))
          .hasMessageContaining("could not prove that it has the secret");
    }
  }

  @Test
  void aServerThatReplaysAWelcomeGetsNothingMore() {
    byte[] server = Opening.greeting(SECRET);
    try (var door = new RawSocket.Door()) {
      var first = host.worker.connect(door.address());
      byte[] welcome;
      try (var genuine = door.accept()) {
        byte[] proof =
            Opening.proof(SECRET, Opening.readGreeting(genuine, SECRET), server, "SERVER");
        welcome = Opening.record(Opening.WELCOME, proof, CLAIM);
        genuine.write(server, welcome);
        Opening.readRecord(genuine, Opening.INTRODUCTION);
        new SocketPeer(genuine).closeInOrder();
        await(first).close();
      }
      var second = host.worker.connect(door.address());
      try (var replay = door.accept()) {
        replay.write(server, welcome);
        Opening.readGreeting(replay, SECRET);
        Opening.readRecord(replay, Opening.INTRODUCTION);
        assertThat(replay.readToEnd()).isEmpty();
      }
      assertThat(failureOf(second)).hasMessageContaining("could not prove that it has the secret");
    }
  }

  @Test
  void anAddressAdmitsOnlyWithItsKeyAndTheSecret() {
    host.worker.onConnectByAddress(host::accept);
    PackedAddress right = PackedAddress.decode(host.worker.address().toBytes());
    InetSocketAddress place = right.places().getFirst();
    assertRefused(place, SECRET, "CLIENT");
    assertRefused(place, right.key(), "CLIENT");
    assertRefused(place, join(pattern(16, 3), SECRET), "CLIENT");

    Worker client = host.builder().secret(SECRET).build();
    // The answer of the first place must not be hidden by a later one where nothing listens.
    var door = new RawSocket.Door();
    List<InetSocketAddress> places = List.of(place, door.address());
    var wrong = new PackedAddress(right.worker(), pattern(16, 3), right.neighbourhood(), places);
    var connecting = client.connect(WorkerAddress.fromBytes(wrong.encode()));
    door.accept().close();
    door.close();
    assertThat(failureOf(connecting)).hasMessageContaining("is not the worker with that address");

    await(client.connect(host.worker.address()));
    host.nextAccepted();
  }

  @Test
  void aCrowdOfSilentClientsMakesWayForAGoodOne() {
    List<RawSocket> crowd = new ArrayList<>();
    try {
      for (int i = 0; i < 1300; i++) {
        crowd.add(RawSocket.dial(host.address));
        if (i % 2 == 1) {
          crowd.getLast().write(Opening.greeting(SECRET));
        }
      }
      await(host.builder().secret(SECRET).build().connect(host.address));
      host.nextAccepted();
      host.checkBystander();
      assertThat(host.worker.stats().endpoints()).isEqualTo(2);
      for (RawSocket oldest : crowd.subList(0, crowd.size() - 1024)) {
        Opening.readGreeting(oldest, SECRET);
        assertThat(oldest.readToEnd()).isEqualTo(Opening.record(Opening.REJECTED));
      }
    } finally {
      crowd.forEach(RawSocket::close);
    }
  }

  @Test
  void aSilentClientIsDroppedAfterTheConnectTimeout() {
    Worker hasty = host.builder().secret(SECRET).connectTimeout(Duration.ofMillis(100)).build();
    try (var silent = RawSocket.dial(hasty.listen(Pair.ANY_PORT, host::accept).localAddress())) {
      Opening.readGreeting(silent, SECRET);
      assertThat(silent.readToEnd()).isEqualTo(Opening.record(Opening.REJECTED));
    }
  }

  private static void assertRefused(InetSocketAddress address, byte[] secret, String role) {
    try (var socket = RawSocket.dial(address)) {
      byte[] client = Opening.greeting(secret);
      socket.write(client);
      byte[] proof = Opening.proof(secret, client, Opening.readGreeting(socket, SECRET), role);
      socket.write(Opening.record(Opening.INTRODUCTION, proof, CLAIM));
      assertThat(socket.readToEnd()).isEqualTo(Opening.record(Opening.WRONG_SECRET));
    }
  }
}
