package dev.ucxjava.internal.transfer;

import dev.ucxjava.Tags;
import dev.ucxjava.internal.os.NativeMemory;
import org.jspecify.annotations.Nullable;

/** The numbers and bit layouts of the managed wire's messages, as docs/protocol.md gives them. */
public final class WireFormat {
  public static final int LONGEST_PREFIX = 2 * Long.BYTES;

  /** Set in tags that the library itself uses, which no receive of the user's can match. */
  private static final long INTERNAL = Long.MIN_VALUE;

  private static final int CHANNEL_SHIFT = 44;
  private static final long NUMBER_MASK = (1L << CHANNEL_SHIFT) - 1;
  private static final long REPLIES = INTERNAL | 1L << CHANNEL_SHIFT;
  private static final long FRAMES = INTERNAL | 3L << CHANNEL_SHIFT;

  /** The tag of every piece of a connection's stream; an empty piece ends it. */
  public static final long STREAM_TAG = INTERNAL | 2L << CHANNEL_SHIFT;

  /** What an active message is; the ordinal is its number on the wire. */
  public enum Kind {
    MESSAGE,
    REQUEST,
    CONFIRMED,
    HELLO,
    GOODBYE,
    ACKNOWLEDGE,
    DONE,
    CREDIT,
    REFUSAL,
    ATTACH,
    GRANT,
    REVOKE,
    RELEASE,
    ATOMIC,
    RESULT,
    ENVELOPES,
    CANCEL,
    RETRACT;

    private static final Kind[] ALL = values();

    public boolean isControl() {
      return compareTo(CONFIRMED) > 0;
    }

    /** The first word, and for all but a one-way message an argument. */
    public int prefixSize() {
      return this == MESSAGE ? Long.BYTES : LONGEST_PREFIX;
    }
  }

  private WireFormat() {}

  @SuppressWarnings("EnumOrdinal")
  public static long firstWord(Kind kind, int id) {
    return kind.ordinal() | (long) id << 16;
  }

  public static @Nullable Kind kindOf(long firstWord) {
    int number = (int) firstWord & 0xffff;
    return number < Kind.ALL.length ? Kind.ALL[number] : null;
  }

  public static int idOf(long firstWord) {
    return (int) (firstWord >>> 16) & 0xffff;
  }

  /** Whether a peer may send that tag: one of the user's 48 bits, or one of the library's own. */
  public static boolean isValid(long tag) {
    return (tag & ~(INTERNAL | Tags.MAX_MANAGED)) == 0;
  }

  /** Writes the longest prefix; what follows a shorter one then overwrites the argument. */
  static void putPrefix(long address, Kind kind, int id, long argument) {
    NativeMemory.putLong(address, firstWord(kind, id));
    NativeMemory.putLong(address + Long.BYTES, argument);
  }

  static boolean isInternal(long tag) {
    return (tag & INTERNAL) != 0;
  }

  static long replyTag(long correlation) {
    return REPLIES | (correlation & NUMBER_MASK);
  }

  public static boolean isReply(long tag) {
    return (tag & ~NUMBER_MASK) == REPLIES;
  }

  /** The tag of all frames of the list with that number. */
  static long frameTag(long list) {
    return FRAMES | (list & NUMBER_MASK);
  }

  static String describeInternal(long tag) {
    return isReply(tag) ? "of a reply" : tag == STREAM_TAG ? "of the stream" : "of a frame";
  }
}
