package dev.ucxjava.protocol;

import static dev.ucxjava.protocol.LibrarySide.bytesOf;
import static dev.ucxjava.protocol.LibrarySide.pattern;
import static dev.ucxjava.protocol.RawSocket.NOTHING;
import static dev.ucxjava.protocol.RawSocket.join;
import static dev.ucxjava.protocol.RawSocket.words;
import static dev.ucxjava.testing.Waits.await;
import static dev.ucxjava.testing.Waits.failureOf;
import static java.lang.foreign.MemorySegment.NULL;
import static java.lang.foreign.ValueLayout.JAVA_LONG;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.tngtech.archunit.core.importer.ClassFileImporter;
import com.tngtech.archunit.lang.syntax.ArchRuleDefinition;
import dev.ucxjava.Buffer;
import dev.ucxjava.Endpoint;
import dev.ucxjava.MessageRejectedException;
import dev.ucxjava.Region;
import dev.ucxjava.Transport;
import dev.ucxjava.WorkerAddress;
import dev.ucxjava.protocol.Opening.Identity;
import dev.ucxjava.protocol.WireFrame.Kind;
import dev.ucxjava.testing.Bytes;
import java.lang.foreign.MemorySegment;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Proves docs/protocol.md: a peer that is written from it does all that the socket lane can. */
class SocketPeerTest {
  private static final byte[] SECRET = pattern(32, 1);
  private static final int[] SIZES = {
    0, 1, 64, 65, 5000, 70_000, (1 << 20) - 1, 1 << 20, 3_000_001
  };

  private final LibrarySide host =
      new LibrarySide(builder -> builder.secret(SECRET).receiveWindow(1 << 20));

  @AfterEach
  void close() {
    host.close();
  }

  @Test
  void thePeerUsesNothingOfTheLibrary() {
    ArchRuleDefinition.noClasses()
        .should()
        .dependOnClassesThat()
        .haveNameMatching("dev\\.ucxjava\\.(?!protocol\\.).*")
        .check(
            new ClassFileImporter()
                .importClasses(
                    SocketPeer.class,
                    Opening.class,
                    WireFrame.class,
                    RawSocket.class,
                    PackedAddress.class));
  }

  @Test
  void itConnectsExchangesMessagesAndCloses() {
    try (var peer = SocketPeer.connect(host.address, SECRET)) {
      Endpoint endpoint = host.nextAccepted();
      assertThat(peer.hello.rest()).isEqualTo(words(1 << 20, Long.MAX_VALUE, 300_000, 52 << 20));
      exchange(peer, endpoint);
      peer.closeInOrder();
      await(endpoint.closed());
    }
  }

  @Test
  void itAcceptsExchangesMessagesAndFollowsAClose() {
    try (var door = new RawSocket.Door()) {
      var connecting = host.worker.connect(door.address());
      try (var peer = SocketPeer.accept(door, SECRET)) {
        Endpoint endpoint = await(connecting);
        exchange(peer, endpoint);
        var closing = endpoint.closeAsync();
        peer.followClose();
        await(closing);
      }
    }
  }

  @Test
  void requestsAreAnsweredOrRefusedInBothDirections() {
    host.worker.onMessage(
        2,
        request -> {
          request.reject("no");
          return CompletableFuture.completedFuture(null);
        });
    try (var peer = SocketPeer.connect(host.address, SECRET)) {
      Endpoint endpoint = host.nextAccepted();
      peer.send(
          WireFrame.request(LibrarySide.ECHO, WireFrame.replyTag(1), pattern(20, 1), NOTHING));
      WireFrame reply = peer.receive();
      assertThat(reply.label()).isEqualTo(WireFrame.replyTag(1));
      assertThat(reply.body()).isEqualTo(pattern(20, 1));
      peer.send(WireFrame.request(2, WireFrame.replyTag(2), NOTHING, NOTHING));
      WireFrame refusal = peer.awaitControl(Kind.REFUSAL);
      assertThat(refusal.argument()).isEqualTo(WireFrame.replyTag(2));
      assertThat(new String(refusal.rest(), UTF_8)).endsWith("no");

      var answered = endpoint.request(3, NULL, NULL);
      var refused = endpoint.request(3, NULL, NULL);
      peer.send(WireFrame.tagged(peer.receive().argument(), pattern(9, 2)));
      byte[] header =
          join(words(Kind.REFUSAL, peer.receive().argument(), 503), "busy".getBytes(UTF_8));
      peer.write(WireFrame.of(WireFrame.MESSAGE, 0, header, NOTHING));
      assertThat(bytesOf(await(answered))).isEqualTo(pattern(9, 2));
      assertThat(failureOf(refused))
          .isInstanceOf(MessageRejectedException.class)
          .hasMessageEndingWith("busy");
      peer.closeInOrder();
    }
  }

  /** The peer fails if the library sends without credit, and hangs if it gets none back. */
  @Test
  void creditsCarryManyWindowsInBothDirections() {
    int count = 600;
    try (var peer = SocketPeer.connect(host.address, SECRET)) {
      Endpoint endpoint = host.nextAccepted();
      List<CompletableFuture<Buffer>> receives = new ArrayList<>();
      for (int i = 0; i < count; i++) {
        receives.add(endpoint.receive(1));
        endpoint.send(2, Bytes.pattern(i, i));
      }
      for (int i = 0; i < count; i++) {
        peer.send(WireFrame.tagged(1, pattern(i, i)));
      }
      for (int i = 0; i < count; i++) {
        assertThat(peer.receive().body()).isEqualTo(pattern(i, i));
        Bytes.checkAndClose(await(receives.get(i)), i, i);
      }
      peer.closeInOrder();
    }
  }

  @Test
  void goodbyesThatCrossAreEachAcknowledged() {
    try (var peer = SocketPeer.connect(host.address, SECRET)) {
      var closing = host.nextAccepted().closeAsync();
      peer.awaitControl(Kind.GOODBYE);
      peer.write(WireFrame.control(Kind.GOODBYE, 0));
      peer.awaitControl(Kind.ACKNOWLEDGE);
      peer.write(WireFrame.control(Kind.ACKNOWLEDGE, 0));
      peer.awaitControl(Kind.DONE);
      await(closing);
    }
  }

  @Test
  void itHearsHeartbeatsAtThePaceThatItAskedFor() {
    RawSocket socket = RawSocket.dial(host.address);
    Opening.asClient(socket, SECRET, Identity.WITHOUT_UCX);
    try (var peer = new SocketPeer(socket, 100)) {
      Endpoint endpoint = host.nextAccepted();
      for (int i = 0; i < 3; i++) {
        peer.write(peer.awaitFrame(WireFrame.HEARTBEAT));
      }
      peer.closeInOrder();
      await(endpoint.closed());
    }
  }

  @Test
  void itUsesARegionUntilThatIsRevoked() {
    int size = 2_000_000;
    Region region = host.worker.allocateRegion(size);
    try (var peer = SocketPeer.connect(host.address, SECRET)) {
      host.nextAccepted();
      assertThat(peer.attach(7, region.key().toBytes())).isEqualTo(Kind.GRANT);
      peer.write(WireFrame.put(7, 8, pattern(size - 8, 3)));
      peer.write(WireFrame.bare(WireFrame.FLUSH, 0));
      peer.awaitFrame(WireFrame.FLUSHED);
      Bytes.check(region.segment().asSlice(8), size - 8, 3);
      assertThat(peer.get(7, 8, size - 8)).isEqualTo(pattern(size - 8, 3));
      peer.write(WireFrame.putRanges(7, new byte[] {1, 2, 3}, 30, 1, 20, 2));
      assertThat(peer.get(WireFrame.getRanges(7, 4, 21, 1, 30, 1, 20, 2)))
          .containsExactly(3, 1, 2, 3);
      peer.write(WireFrame.control(Kind.ATOMIC, 7, Long.BYTES, 0, 5, 0));
      peer.write(WireFrame.control(Kind.ATOMIC, 7, 5 << 8 | Long.BYTES, 0, 5, 11));
      assertThat(peer.awaitControl(Kind.RESULT).word(2)).isZero();
      assertThat(peer.awaitControl(Kind.RESULT).word(2)).isEqualTo(5);
      assertThat(region.segment().get(JAVA_LONG, 0)).isEqualTo(11);

      byte[] key = region.key().toBytes();
      var closing = region.closeAsync();
      assertThat(peer.awaitControl(Kind.REVOKE).argument()).isEqualTo(7);
      assertThat(peer.get(7, 0, 8)).isEqualTo(words(11));
      peer.write(WireFrame.control(Kind.RELEASE, 7));
      await(closing);
      assertThat(peer.attach(8, key)).isEqualTo(Kind.REVOKE);
      peer.closeInOrder();
    }
  }

  @Test
  void itDialsAWorkersAddress() {
    host.worker.onConnectByAddress(host::accept);
    PackedAddress address = PackedAddress.decode(host.worker.address().toBytes());
    try (var peer = SocketPeer.connect(address.places().getFirst(), join(address.key(), SECRET))) {
      peer.send(WireFrame.tagged(1, pattern(8, 1)));
      Bytes.checkAndClose(await(host.nextAccepted().receive(1)), 8, 1);
      peer.closeInOrder();
    }
  }

  @ParameterizedTest
  @ValueSource(longs = {1, Long.MAX_VALUE})
  void ofTwoDialsThatCrossTheLowerNumbersLasts(long number) {
    PackedAddress theirs = PackedAddress.decode(host.worker.address().toBytes());
    Identity own = new Identity(number, 0, 0, 0, 0);
    byte[] key = pattern(16, 4);
    try (var door = new RawSocket.Door();
        var outgoing = RawSocket.dial(theirs.places().getFirst())) {
      byte[] packed = new PackedAddress(number, key, 0, List.of(door.address())).encode();
      var connecting = host.worker.connect(WorkerAddress.fromBytes(packed));
      try (var incoming = door.accept()) {
        byte[] secret = join(theirs.key(), SECRET);
        if (number < theirs.worker()) {
          Opening.asClient(outgoing, secret, own);
        } else {
          byte[] client = Opening.greeting(secret);
          outgoing.write(client);
          byte[] proof =
              Opening.proof(secret, client, Opening.readGreeting(outgoing, secret), "CLIENT");
          outgoing.write(Opening.record(Opening.INTRODUCTION, proof, own.encode()));
          assertThat(outgoing.readToEnd()).isEqualTo(Opening.record(Opening.CROSSED));
          Opening.asServer(incoming, join(key, SECRET), own);
        }
        var peer = new SocketPeer(number < theirs.worker() ? outgoing : incoming);
        peer.send(WireFrame.tagged(1, pattern(8, 1)));
        Bytes.checkAndClose(await(await(connecting).receive(1)), 8, 1);
        peer.closeInOrder();
      }
    }
  }

  private void exchange(SocketPeer peer, Endpoint endpoint) {
    assertThat(endpoint.transports()).extracting(Transport::name).containsExactly("socket");
    host.worker.onMessage(
        1,
        message -> {
          MemorySegment header = message.header();
          return message
              .receive()
              .thenAccept(
                  body -> {
                    try (body) {
                      endpoint.sendMessage(0xffff, header, body.segment());
                    }
                  });
        });
    long tag = (1L << 48) - 1;
    for (int size : SIZES) {
      for (boolean offered : List.of(false, true)) {
        Consumer<WireFrame> send = offered ? peer::offer : peer::send;
        var receive = endpoint.receive(tag);
        send.accept(WireFrame.tagged(tag, pattern(size, 1)));
        peer.awaitAnswersToOffers();
        Bytes.checkAndClose(await(receive), size, 1);

        MemorySegment body = Bytes.pattern(size, 2);
        var sent = offered ? endpoint.sendSync(tag, body) : endpoint.send(tag, body);
        WireFrame tagged = peer.receive();
        assertThat(tagged.label()).isEqualTo(tag);
        assertThat(tagged.body()).isEqualTo(pattern(size, 2));
        await(sent);

        byte[] header = pattern(Math.min(size, 8000), 3);
        send.accept(WireFrame.message(1, header, pattern(size, 4)));
        WireFrame echo = peer.receive();
        assertThat(echo.id()).isEqualTo(0xffff);
        assertThat(echo.rest()).isEqualTo(header);
        assertThat(echo.body()).isEqualTo(pattern(size, 4));
      }
    }
  }
}
