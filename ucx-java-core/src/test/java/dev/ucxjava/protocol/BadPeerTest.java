package dev.ucxjava.protocol;

import static dev.ucxjava.protocol.RawSocket.NOTHING;
import static dev.ucxjava.protocol.RawSocket.fields;
import static dev.ucxjava.protocol.RawSocket.join;
import static dev.ucxjava.protocol.RawSocket.words;
import static dev.ucxjava.testing.Waits.await;
import static dev.ucxjava.testing.Waits.failureOf;
import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.ucxjava.ConnectFailedException;
import dev.ucxjava.Endpoint;
import dev.ucxjava.Region;
import dev.ucxjava.protocol.Opening.Identity;
import dev.ucxjava.protocol.WireFrame.Kind;
import dev.ucxjava.testing.Bytes;
import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Collections;
import java.util.List;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;

/**
 * A peer that breaks a rule is cut off with that reason, and the host's bystander is not harmed.
 */
class BadPeerTest {
  private static final int WINDOW = 64 << 10;
  private static final int LARGEST = 1 << 20;
  private static final long LARGEST_IN_A_HEAD = (1L << 42) - 1;
  private static final int REGION_SIZE = 4096;
  private static final long LEASE = 1;

  private final LibrarySide host =
      new LibrarySide(builder -> builder.receiveWindow(WINDOW).maxMessageSize(LARGEST));

  @AfterEach
  void close() {
    host.close();
  }

  /** Only the head is sent, so a host that went on to wait for the contents would not hang up. */
  @ParameterizedTest
  @ValueSource(ints = {257, 0xffff})
  void anOversizedIntroductionIsRefusedAtItsHead(int length) {
    try (var client = RawSocket.dial(host.address)) {
      client.write(Opening.greeting(NOTHING), Opening.recordHead(Opening.INTRODUCTION, length));
      assertThat(client.readToEnd()).hasSize(Opening.GREETING_SIZE);
    }
    try (var door = new RawSocket.Door()) {
      var connecting = host.worker.connect(door.address());
      try (var server = door.accept()) {
        server.write(Opening.greeting(NOTHING), Opening.recordHead(Opening.WELCOME, length));
        assertThat(failureOf(connecting)).hasMessageContaining("with " + length + " bytes");
      }
    }
  }

  @Test
  void anOversizedTicketIsRefusedAtItsHead() {
    try (var door = new RawSocket.Door()) {
      Identity neighbour = host.neighbour();
      var connecting = host.worker.connect(door.address());
      try (var server = door.accept()) {
        Opening.asServer(server, NOTHING, neighbour);
        server.write(Opening.recordHead(Opening.TICKET, 16_385));
        assertThat(failureOf(connecting)).hasMessageContaining("with 16385 bytes");
      }
    }
  }

  static Stream<Arguments> badHellos() {
    return Stream.of(
        Arguments.of(WireFrame.head(WireFrame.MESSAGE, 8017, 0, 0), "too long a header"),
        Arguments.of(WireFrame.head(WireFrame.TAG, 0, LARGEST_IN_A_HEAD, 1), "before its hello"),
        bad(WireFrame.control(Kind.HELLO, 0, 1, 1, 1), "its hello has only 24 bytes"),
        bad(WireFrame.control(Kind.HELLO, 0, 0, 1, 1, 1), "out of range"),
        bad(WireFrame.control(Kind.HELLO, 0, 1, -1, 1, 1), "out of range"),
        bad(WireFrame.control(Kind.HELLO, 0, 1, 1, 0, 1), "out of range"),
        bad(WireFrame.control(Kind.HELLO, 0, 1, 1, 1, 0), "out of range"),
        bad(WireFrame.control(Kind.CREDIT, 1), "its hello is missing"));
  }

  @ParameterizedTest(name = "{1}")
  @MethodSource("badHellos")
  void aBadHelloFailsTheConnect(byte[] bytes, String reason) {
    try (var door = new RawSocket.Door()) {
      var connecting = host.worker.connect(door.address());
      try (var server = door.accept()) {
        Opening.asServer(server, NOTHING, Identity.WITHOUT_UCX);
        server.write(bytes);
        assertThat(failureOf(connecting))
            .isInstanceOf(ConnectFailedException.class)
            .hasMessageContaining(reason);
      }
    }
  }

  static Stream<Arguments> badFrames() {
    byte[] oneWay = words(Kind.ONE_WAY);
    return Stream.of(
        Arguments.of(WireFrame.head(WireFrame.MESSAGE, 8017, 0, 0), "too long a header"),
        Arguments.of(WireFrame.head(WireFrame.TAG, 0, LARGEST + 1, 1), "over the maxMessageSize"),
        Arguments.of(
            WireFrame.head(WireFrame.TAG_OFFER, 0, LARGEST_IN_A_HEAD, 1),
            "over the maxMessageSize"),
        Arguments.of(
            join(WireFrame.head(WireFrame.MESSAGE, 8, LARGEST_IN_A_HEAD, 0), oneWay),
            "over the maxMessageSize"),
        Arguments.of(WireFrame.head(WireFrame.PIECE, 0, LARGEST_IN_A_HEAD, 0), "nobody asked for"),
        bad(WireFrame.bare(WireFrame.GET_RANGES + 1, 0), "unknown type"),
        bad(WireFrame.getRanges(LEASE, 0), "a malformed GET_RANGES"),
        bad(WireFrame.getRanges(LEASE, 1, 0, 1, 0), "a malformed GET_RANGES"),
        bad(WireFrame.getRanges(LEASE, 1, 0, 2), "a malformed GET_RANGES"),
        bad(WireFrame.getRanges(LEASE, 1, 0, 1, 5, 0), "a malformed GET_RANGES"),
        bad(WireFrame.getRanges(LEASE, 1, 0, 2, 5, -1), "a malformed GET_RANGES"),
        bad(WireFrame.putRanges(LEASE, new byte[1], -1, 1), "a malformed PUT_RANGES"),
        bad(WireFrame.putRanges(LEASE, new byte[1], Long.MAX_VALUE, 1), "a malformed PUT_RANGES"),
        bad(WireFrame.bare(WireFrame.BROUGHT, 1), "a rendezvous that it had not begun"),
        bad(WireFrame.bare(WireFrame.TAG | 0x80, 1), "a rendezvous that it had not begun"),
        bad(WireFrame.tagged(1L << 48, NOTHING), "out of range"),
        bad(WireFrame.bare(WireFrame.MESSAGE, 0), "too short a header"),
        bad(WireFrame.message(1, new byte[8001], NOTHING), "a header of 8001 bytes"),
        bad(WireFrame.control(Kind.RETRACT + 1, 0), "unknown kind"),
        bad(WireFrame.control(Kind.REFUSAL, 0), "without a code"),
        bad(WireFrame.control(Kind.ENVELOPES, -1), "a credit of -1"),
        Arguments.of(
            join(WireFrame.head(WireFrame.TAG_OFFER | 0x20, 40, 100_000, 1), new byte[40]),
            "a malformed TAG_OFFER"),
        bad(SocketPeer.hello(1000), "came twice"),
        bad(WireFrame.control(Kind.CREDIT, -1), "a credit of -1"),
        bad(WireFrame.bare(WireFrame.FETCH, 1), "an offer that was not made"),
        bad(WireFrame.bare(WireFrame.FLUSHED, 0), "a flush that was not made"),
        bad(WireFrame.control(Kind.RESULT, 1, 0), "an atomic that nobody asked for"),
        bad(WireFrame.bare(WireFrame.GET, LEASE), "a malformed GET"));
  }

  @ParameterizedTest(name = "{1}")
  @MethodSource("badFrames")
  void aBadFrameIsRefusedBeforeItsBodyHasComeOrBeenGivenRoom(byte[] bytes, String reason) {
    try (var peer = SocketPeer.connect(host.address, NOTHING)) {
      var waiting = host.worker.receive(1);
      peer.socket.write(bytes);
      assertThat(host.reasonForCutting(peer)).contains(reason);
      assertThat(host.worker.stats().pooledBytesInUse()).isZero();
      assertThat(waiting.cancel(true)).as("no receive has been spent on it").isTrue();
    }
  }

  @Test
  void aBodyThatIsLargerThanTheWindowMustBeOffered() {
    try (var unlimited = new LibrarySide();
        var peer = SocketPeer.connect(unlimited.address, NOTHING)) {
      peer.socket.write(WireFrame.head(WireFrame.TAG, 0, peer.hello.word(2) + 1, 1));
      assertThat(unlimited.reasonForCutting(peer)).contains("more than the window");
    }
  }

  @ParameterizedTest
  @ValueSource(
      ints = {WireFrame.TAG, WireFrame.MESSAGE, WireFrame.TAG_OFFER, WireFrame.MESSAGE_OFFER})
  void theFirstMessageWithoutCreditEndsTheConnection(int type) {
    boolean hasTag = type == WireFrame.TAG || type == WireFrame.TAG_OFFER;
    WireFrame whole =
        hasTag ? WireFrame.tagged(1, new byte[8]) : WireFrame.message(1, NOTHING, new byte[8]);
    WireFrame message = type < WireFrame.TAG_OFFER ? whole : whole.offered();
    try (var peer = SocketPeer.connect(host.address, NOTHING)) {
      int allowed = (int) Math.ceilDiv(peer.hello.word(message.isOffer() ? 5 : 2), message.cost());
      peer.socket.write(Collections.nCopies(allowed, message.encode()).toArray(byte[][]::new));
      peer.write(WireFrame.bare(WireFrame.FLUSH, 0));
      peer.awaitFrame(WireFrame.FLUSHED);
      peer.write(message);
      assertThat(host.reasonForCutting(peer)).contains("without credit");
      assertThat(host.worker.stats().heldMessages()).isEqualTo(allowed);
    }
  }

  static Stream<WireFrame> badAccesses() {
    byte[] two = {1, 1};
    return Stream.of(
        WireFrame.put(LEASE, REGION_SIZE - 1, two),
        WireFrame.put(LEASE, -1, two),
        WireFrame.put(LEASE, Long.MAX_VALUE, two),
        WireFrame.put(LEASE + 1, 0, two),
        WireFrame.get(LEASE, 0, REGION_SIZE + 1),
        WireFrame.get(LEASE, 1, LARGEST_IN_A_HEAD),
        WireFrame.get(LEASE, Long.MIN_VALUE, 1),
        WireFrame.get(LEASE, Long.MAX_VALUE, 2),
        WireFrame.get(LEASE + 1, 0, 1),
        WireFrame.getRanges(LEASE, 2, 0, 1, REGION_SIZE, 1),
        WireFrame.getRanges(LEASE + 1, 1, 0, 1),
        WireFrame.putRanges(LEASE, two, 0, 1, REGION_SIZE, 1),
        WireFrame.control(Kind.ATOMIC, LEASE, Long.BYTES, REGION_SIZE, 1, 0),
        WireFrame.control(Kind.ATOMIC, LEASE, Long.BYTES, -8, 1, 0),
        WireFrame.control(Kind.ATOMIC, LEASE, Long.BYTES, 1, 1, 0),
        WireFrame.control(Kind.ATOMIC, LEASE, 2, 0, 1, 0));
  }

  /** The lease that the peer does not hold is another peer's. */
  @ParameterizedTest(name = "{index}")
  @MethodSource("badAccesses")
  void anAccessOutsideItsLeaseReadsAndChangesNothing(WireFrame access) {
    try (Arena arena = host.context.newArena();
        var holder = SocketPeer.connect(host.address, NOTHING)) {
      host.nextAccepted();
      MemorySegment memory = Bytes.fill(arena.allocate(3 * REGION_SIZE, 8), 1);
      Region region = host.worker.registerRegion(memory.asSlice(REGION_SIZE, REGION_SIZE));
      holder.attach(LEASE + 1, region.key().toBytes());
      try (var peer = SocketPeer.connect(host.address, NOTHING)) {
        assertThat(peer.attach(LEASE, region.key().toBytes())).isEqualTo(Kind.GRANT);
        peer.write(access);
        assertThat(peer.socket.readToEnd()).isEmpty();
        assertThat(host.reasonForCutting(peer)).contains("outside the regions");
      }
      Bytes.check(memory, 3 * REGION_SIZE, 1);
      assertThat(holder.get(LEASE + 1, 0, REGION_SIZE))
          .isEqualTo(region.segment().toArray(JAVA_BYTE));
      holder.write(WireFrame.control(Kind.RELEASE, LEASE + 1));
      await(region.closeAsync());
    }
  }

  @Test
  void aPutToAReadOnlyFileOrAfterTheReleaseIsRefused(@TempDir Path folder) throws IOException {
    try (var file = FileChannel.open(Files.write(folder.resolve("file"), new byte[REGION_SIZE]));
        Region readOnly =
            host.worker.mapRegion(file, FileChannel.MapMode.READ_ONLY, 0, REGION_SIZE);
        Region released = host.worker.allocateRegion(REGION_SIZE)) {
      for (Region region : List.of(readOnly, released)) {
        try (var peer = SocketPeer.connect(host.address, NOTHING)) {
          peer.attach(LEASE, region.key().toBytes());
          if (region.equals(released)) {
            peer.write(WireFrame.control(Kind.RELEASE, LEASE));
          }
          peer.write(WireFrame.put(LEASE, 0, new byte[] {1}));
          assertThat(host.reasonForCutting(peer)).contains("outside the regions");
        }
        assertThat(region.segment().get(JAVA_BYTE, 0)).isZero();
      }
    }
  }

  @Test
  void leasesAreBounded() {
    Region region = host.worker.allocateRegion(REGION_SIZE);
    long number = fields(region.key().toBytes()).getLong(16);
    try (var peer = SocketPeer.connect(host.address, NOTHING)) {
      peer.socket.write(
          LongStream.rangeClosed(0, 1 << 16)
              .mapToObj(lease -> WireFrame.control(Kind.ATTACH, lease, number).encode())
              .toArray(byte[][]::new));
      assertThat(host.reasonForCutting(peer)).contains("more than 65536 regions");
    }
    await(region.closeAsync());
  }

  @Test
  void unansweredListsOfRangesAreBounded() {
    try (Region region = host.worker.allocateRegion(LARGEST);
        var peer = SocketPeer.connect(host.address, NOTHING)) {
      peer.attach(LEASE, region.key().toBytes());
      byte[] list = WireFrame.getRanges(LEASE, LARGEST, 0, LARGEST).encode();
      peer.socket.write(join(Collections.nCopies(1200, list).toArray(byte[][]::new)));
      assertThat(failureOf(host.nextAccepted().closed()))
          .hasMessageContaining("far more ranges than it reads");
    }
  }

  @Test
  void aPeerThatAsksAndNeverReadsIsCutOff() {
    byte[] flushes =
        join(
            Collections.nCopies(4096, WireFrame.bare(WireFrame.FLUSH, 0).encode())
                .toArray(byte[][]::new));
    try (var peer = SocketPeer.connect(host.address, NOTHING)) {
      for (int i = 0; i < 10_000 && peer.socket.tryWrite(flushes); i++) {
        host.checkBystander();
      }
      assertThat(host.reasonForCutting(peer)).contains("it asks for far more than it reads");
    }
  }

  @Test
  void aClientMayClaimTheNumberOfAWorkerThatHasDialledItself() {
    host.worker.onConnectByAddress(host::accept);
    Endpoint loop = await(host.worker.connect(host.worker.address()));
    PackedAddress address = PackedAddress.decode(host.worker.address().toBytes());
    try (var socket = RawSocket.dial(address.places().getFirst())) {
      Opening.asClient(socket, address.key(), new Identity(address.worker(), 0, 0, 0, 0));
    }
    loop.send(1, Bytes.pattern(8, 1));
    Bytes.checkAndClose(await(loop.receive(1)), 8, 1);
    loop.abort();
  }

  @Test
  void aRefusalStaysOneLineOfTheLog() {
    try (var log = new CapturedLog();
        var peer = SocketPeer.connect(host.address, NOTHING)) {
      host.nextAccepted();
      byte[] header = join(words(Kind.REFUSAL, 0, 0), "one\nERROR two".getBytes(UTF_8));
      peer.write(WireFrame.of(WireFrame.MESSAGE, 0, header, NOTHING));
      log.await("one ERROR two");
    }
  }

  private static Arguments bad(WireFrame frame, String reason) {
    return Arguments.of(frame.encode(), reason);
  }
}
