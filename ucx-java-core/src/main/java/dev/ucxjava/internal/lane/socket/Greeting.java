package dev.ucxjava.internal.lane.socket;

import static java.nio.ByteOrder.LITTLE_ENDIAN;
import static java.nio.charset.StandardCharsets.US_ASCII;

import dev.ucxjava.UcxStatus;
import java.nio.ByteBuffer;
import java.security.SecureRandom;
import java.util.Arrays;

/**
 * The first bytes in each direction, as docs/protocol.md gives them. The magic and the version come
 * first in every version, so that any two can name their mismatch.
 */
@SuppressWarnings("ArrayRecordComponent")
record Greeting(byte[] bytes) {
  static final int SIZE = 32;
  static final int VERSION = 2;

  /**
   * A UCX listener reads it as the length of a request that never ends, and so acts on nothing. The
   * line's end has a server of a text protocol answer, where it would wait for more.
   */
  private static final byte[] MAGIC = "UCX-JAVA\r\n".getBytes(US_ASCII);

  private static final int VERSION_AT = MAGIC.length;
  private static final int FLAGS_AT = VERSION_AT + Short.BYTES;

  private static final int HAS_SECRET = 1;
  private static final int NONCE_SIZE = 16;

  /** Kept apart, as it is slow to start and only a secret needs it. */
  static final class Nonces {
    private static final SecureRandom RANDOM = new SecureRandom();

    private Nonces() {}

    static byte[] next() {
      byte[] nonce = new byte[NONCE_SIZE];
      RANDOM.nextBytes(nonce);
      return nonce;
    }
  }

  static Greeting fresh(Secret secret) {
    ByteBuffer bytes =
        ByteBuffer.allocate(SIZE).order(LITTLE_ENDIAN).put(MAGIC).putShort((short) VERSION);
    if (secret.exists()) {
      bytes.putInt(HAS_SECRET).put(Nonces.next());
    }
    return new Greeting(bytes.array());
  }

  /** Refuses another protocol from its first byte, so that its speaker is not left waiting. */
  static void checkStart(byte[] start, int length) throws Refusal {
    int compared = Math.min(length, MAGIC.length);
    if (!Arrays.equals(start, 0, compared, MAGIC, 0, compared)) {
      throw Refusal.violation(ForeignProtocol.describe(Arrays.copyOf(start, length)));
    }
  }

  void checkVersion() throws Refusal {
    int version = Short.toUnsignedInt(fields().getShort(VERSION_AT));
    if (version != VERSION) {
      throw new Refusal(
          UcxStatus.UNSUPPORTED, "it has protocol version " + version + ", this side " + VERSION);
    }
  }

  boolean hasSecret() {
    return (fields().getInt(FLAGS_AT) & HAS_SECRET) != 0;
  }

  private ByteBuffer fields() {
    return ByteBuffer.wrap(bytes).order(LITTLE_ENDIAN);
  }
}
