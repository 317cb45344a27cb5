package dev.ucxjava.protocol;

import static dev.ucxjava.protocol.RawSocket.NOTHING;
import static org.assertj.core.api.Assertions.assertThat;

import dev.ucxjava.protocol.Opening.Identity;
import dev.ucxjava.protocol.WireFrame.Kind;
import java.io.ByteArrayOutputStream;
import java.net.InetSocketAddress;
import java.util.ArrayDeque;
import java.util.Arrays;
import java.util.HashMap;
import java.util.Map;
import java.util.function.BooleanSupplier;
import java.util.function.Predicate;

/**
 * A peer on the socket lane that follows docs/protocol.md, and uses nothing of the library's. It
 * has no thread, and reads only while one of its methods waits. It checks what the page promises.
 */
final class SocketPeer implements AutoCloseable {
  static final long WINDOW = 1 << 20;
  static final long ENVELOPES = 100_000;
  private static final long TIMEOUT_MILLIS = 300_000;
  private static final int PIECE_SIZE = 100_000;

  final RawSocket socket;

  /** The other side's. */
  final WireFrame hello;

  private final Map<Long, byte[]> offered = new HashMap<>();
  private final ArrayDeque<Arrival> messages = new ArrayDeque<>();
  private final ArrayDeque<Arrival> asked = new ArrayDeque<>();

  /** The frames that this class has no use for itself. */
  private final ArrayDeque<WireFrame> others = new ArrayDeque<>();

  // Of each, the window and then the envelopes.
  private final long[] credit = new long[2];
  private final long[] creditOfOther = {WINDOW, ENVELOPES};

  private long sent;
  private long arrived;
  private long offersSent;
  private long offersSeen;

  /** A message or a get, the number of its offer, and the pieces of its body. */
  private record Arrival(WireFrame frame, long offer, ByteArrayOutputStream pieces) {
    boolean isWhole() {
      return pieces.size() == frame.size();
    }
  }

  /** Exchanges hellos on a socket that has become the lane. */
  SocketPeer(RawSocket socket, long timeoutMillis) {
    this.socket = socket;
    write(hello(timeoutMillis));
    hello = WireFrame.read(socket);
    assertThat(hello.isControl(Kind.HELLO)).as("the first frame is a hello").isTrue();
    credit[0] = hello.word(2);
    credit[1] = hello.word(5);
  }

  SocketPeer(RawSocket socket) {
    this(socket, TIMEOUT_MILLIS);
  }

  static SocketPeer connect(InetSocketAddress address, byte[] secret) {
    RawSocket socket = RawSocket.dial(address);
    Opening.asClient(socket, secret, Identity.WITHOUT_UCX);
    return new SocketPeer(socket);
  }

  static SocketPeer accept(RawSocket.Door door, byte[] secret) {
    RawSocket socket = door.accept();
    Opening.asServer(socket, secret, Identity.WITHOUT_UCX);
    return new SocketPeer(socket);
  }

  static WireFrame hello(long timeoutMillis) {
    return WireFrame.control(Kind.HELLO, 0, WINDOW, Long.MAX_VALUE, timeoutMillis, ENVELOPES);
  }

  /** Writes a frame as it is, whatever the rules say. */
  void write(WireFrame frame) {
    socket.write(frame.encode());
  }

  /** Sends a message once there is credit, and offers one that may not go whole. */
  void send(WireFrame message) {
    if (!message.isOffer() && message.size() > Math.max(hello.word(2), 1 << 20)) {
      offer(message);
      awaitAnswersToOffers();
      return;
    }
    readUntil(() -> credit[payer(message)] > 0);
    credit[payer(message)] -= message.cost();
    sent++;
    write(message);
  }

  /** As {@link #send}, with a body that waits to be fetched. */
  void offer(WireFrame message) {
    send(message.offered());
    offered.put(++offersSent, message.body());
  }

  void awaitAnswersToOffers() {
    readUntil(offered::isEmpty);
  }

  /** The next tag message or active message, with its body. */
  WireFrame receive() {
    readUntil(() -> !messages.isEmpty());
    Arrival next = messages.remove();
    WireFrame message = next.frame();
    if (message.isOffer()) {
      write(WireFrame.bare(message.size() > 0 ? WireFrame.FETCH : WireFrame.DECLINE, next.offer()));
      message = message.fetched(awaitPieces(next));
    }
    WireFrame paid = next.frame();
    creditOfOther[payer(paid)] += paid.cost();
    write(WireFrame.control(paid.isOffer() ? Kind.ENVELOPES : Kind.CREDIT, paid.cost()));
    return message;
  }

  /** Asks for a lease on the region with that packed key, and returns the owner's answer. */
  int attach(long lease, byte[] key) {
    write(WireFrame.control(Kind.ATTACH, lease, RawSocket.fields(key).getLong(16)));
    WireFrame answer = await(frame -> frame.isControl(Kind.GRANT) || frame.isControl(Kind.REVOKE));
    assertThat(answer.argument()).isEqualTo(lease);
    return answer.kind();
  }

  byte[] get(long lease, long offset, long size) {
    return get(WireFrame.get(lease, offset, size));
  }

  byte[] get(WireFrame get) {
    write(get);
    return awaitPieces(new Arrival(get, 0, new ByteArrayOutputStream()));
  }

  WireFrame awaitFrame(int type) {
    return await(frame -> frame.type() == type);
  }

  WireFrame awaitControl(int kind) {
    return await(frame -> frame.isControl(kind));
  }

  void closeInOrder() {
    awaitAnswersToOffers();
    write(WireFrame.control(Kind.GOODBYE, sent));
    long counted = awaitControl(Kind.ACKNOWLEDGE).argument();
    assertThat(arrived).as("the messages that were acknowledged").isEqualTo(counted);
    write(WireFrame.control(Kind.DONE, 0));
    socket.finish();
  }

  /** Plays the other part in a close that the other side begins. */
  void followClose() {
    long counted = awaitControl(Kind.GOODBYE).argument();
    assertThat(arrived).as("the messages before the goodbye").isEqualTo(counted);
    write(WireFrame.control(Kind.ACKNOWLEDGE, sent));
    awaitControl(Kind.DONE);
    assertThat(socket.readToEnd()).isEmpty();
  }

  @Override
  public void close() {
    socket.close();
  }

  private WireFrame await(Predicate<WireFrame> wanted) {
    readUntil(() -> others.stream().anyMatch(wanted));
    WireFrame frame = others.stream().filter(wanted).findFirst().orElseThrow();
    others.remove(frame);
    return frame;
  }

  private byte[] awaitPieces(Arrival arrival) {
    if (!arrival.isWhole()) {
      asked.add(arrival);
      readUntil(arrival::isWhole);
    }
    return arrival.pieces().toByteArray();
  }

  private static int payer(WireFrame message) {
    return message.isOffer() ? 1 : 0;
  }

  private void readUntil(BooleanSupplier condition) {
    while (!condition.getAsBoolean()) {
      take(WireFrame.read(socket));
    }
  }

  private void take(WireFrame frame) {
    if (frame.isCounted()) {
      assertThat(creditOfOther[payer(frame)]).as("the credit for a message").isPositive();
      creditOfOther[payer(frame)] -= frame.cost();
      arrived++;
      messages.add(
          new Arrival(frame, frame.isOffer() ? ++offersSeen : 0, new ByteArrayOutputStream()));
    } else if (frame.isControl(Kind.CREDIT)) {
      credit[0] += frame.argument();
    } else if (frame.isControl(Kind.ENVELOPES)) {
      credit[1] += frame.argument();
    } else if (frame.type() == WireFrame.FETCH || frame.type() == WireFrame.DECLINE) {
      assertThat(offered).containsKey(frame.label());
      byte[] body = offered.remove(frame.label());
      writePieces(frame.type() == WireFrame.FETCH ? body : NOTHING);
    } else if (frame.type() == WireFrame.PIECE) {
      Arrival oldest = asked.element();
      assertThat(frame.size()).isBetween(1L, oldest.frame().size() - oldest.pieces().size());
      oldest.pieces().writeBytes(frame.body());
      asked.removeIf(Arrival::isWhole);
    } else {
      others.add(frame);
    }
  }

  private void writePieces(byte[] body) {
    for (int at = 0; at < body.length; at += PIECE_SIZE) {
      byte[] piece = Arrays.copyOfRange(body, at, Math.min(body.length, at + PIECE_SIZE));
      write(WireFrame.of(WireFrame.PIECE, 0, NOTHING, piece));
    }
  }
}
