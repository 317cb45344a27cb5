package dev.ucxjava.ucxx;

import static dev.ucxjava.testing.Waits.await;
import static java.lang.foreign.ValueLayout.JAVA_LONG;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.ucxjava.Endpoint;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import java.util.HexFormat;
import java.util.stream.LongStream;

/**
 * Plays Python's part on a bare plain-wire worker, and shares no code with the module. Its tags are
 * constants whose hashes Python computed.
 */
final class WirePeer {
  static final long MESSAGES = 0xfedcba9876543210L;
  static final long CONTROL = 42;

  /** {@code hash64bits(MESSAGES)}. */
  static final long OF_MESSAGES = 0x94c80858a2f6b4f4L;

  /** {@code hash64bits(MESSAGES, 42)}: UCX-Py's checksum, and the wire's form of tag 42. */
  static final long OF_MESSAGES_AND_42 = 0xbfb1301a9435923fL;

  /** An active message, with its header in hexadecimal. */
  record Message(String header, byte[] body) {}

  final Endpoint endpoint;

  /** What the other side announced: its message tag, then UCX-Py's control tag. */
  private long[] theirs = new long[0];

  WirePeer(Endpoint endpoint) {
    this.endpoint = endpoint;
  }

  static MemorySegment words(long... words) {
    return MemorySegment.ofArray(words);
  }

  static long hash64bits(String tuple) {
    try {
      byte[] digest = MessageDigest.getInstance("SHA-1").digest(tuple.getBytes(UTF_8));
      return Long.parseUnsignedLong(HexFormat.of().formatHex(digest, 0, 8), 16);
    } catch (NoSuchAlgorithmException e) {
      throw new AssertionError(e);
    }
  }

  static MemorySegment announcement(Dialect dialect) {
    return dialect == Dialect.UCXX
        ? words(MESSAGES, OF_MESSAGES)
        : words(MESSAGES, CONTROL, OF_MESSAGES_AND_42);
  }

  /** One header of {@code send_multi}. A negative size stands for a frame on a device. */
  static MemorySegment multiHeader(boolean more, long... sizes) {
    ByteBuffer header = ByteBuffer.allocate(1209).order(ByteOrder.nativeOrder());
    header.put((byte) (more ? 1 : 0)).putLong(sizes.length);
    for (int i = 0; i < 100; i++) {
      header.putInt(i < sizes.length && sizes[i] < 0 ? 1 : 0);
    }
    LongStream.of(sizes).map(Math::abs).forEach(header::putLong);
    return MemorySegment.ofArray(header.array());
  }

  void announce(Dialect dialect) {
    await(endpoint.stream().send(announcement(dialect)));
  }

  void hear(Dialect dialect) {
    theirs = new long[dialect == Dialect.UCXX ? 2 : 3];
    await(endpoint.stream().receiveAll(words(theirs)));
    String first = Long.toUnsignedString(theirs[0]);
    String tuple = dialect == Dialect.UCXX ? "," : ", " + Long.toUnsignedString(theirs[1]);
    assertThat(theirs[theirs.length - 1]).isEqualTo(hash64bits("(" + first + tuple + ")"));
  }

  long theirBase() {
    return theirs[0];
  }

  long theirTag(long pythonHash) {
    return hash64bits("(" + Long.toUnsignedString(theirs[0]) + ", " + pythonHash + ")");
  }

  /** Sends on their base tag, and does not wait. */
  void send(MemorySegment... messages) {
    for (MemorySegment message : messages) {
      endpoint.send(theirBase(), message);
    }
  }

  void sendObject(MemorySegment payload) {
    send(words(payload.byteSize()), payload);
  }

  void sayGoodbye(long opcode, long count) {
    await(endpoint.send(theirs[1], words(opcode, count)));
  }

  MemorySegment receive(long tag) {
    return await(endpoint.receive(tag, Arena.ofAuto()));
  }

  long[] receiveWords(long tag) {
    return receive(tag).toArray(JAVA_LONG);
  }
}
