package dev.ucxjava.internal.transfer;

import dev.ucxjava.Tags;
import dev.ucxjava.internal.connection.Connections;
import dev.ucxjava.internal.os.NativeMemory;
import org.jspecify.annotations.Nullable;

/** The numbers and bit layouts of the managed wire, as docs/protocol.md gives them. */
public final class WireFormat {
  public static final int VERSION = 1;

  /** The one UCX active-message id; the user's id travels in the prefix of the header. */
  public static final int MESSAGE_ID = 1023;

  public static final int MAX_SENDER = Connections.MOST;
  public static final int LONGEST_PREFIX = 2 * Long.BYTES;

  /** The most bytes that a message in a batch has. */
  static final int LONGEST_ENTRY = 88;

  /** Set in tags that the library itself uses, which no receive of the user's can match. */
  static final long INTERNAL = Long.MIN_VALUE;

  private static final int SENDER_SHIFT = 48;
  private static final int CHANNEL_SHIFT = 44;
  private static final long NUMBER_MASK = (1L << CHANNEL_SHIFT) - 1;
  private static final long REPLIES = INTERNAL | 1L << CHANNEL_SHIFT;
  private static final long FRAMES = INTERNAL | 3L << CHANNEL_SHIFT;

  /** The tag of every piece of a connection's stream; an empty piece ends it. */
  public static final long STREAM_TAG = INTERNAL | 2L << CHANNEL_SHIFT;

  /** What an active message is; the ordinal is its number on the wire. */
  public enum Kind {
    HELLO,
    GOODBYE,
    ACKNOWLEDGE,
    DONE,
    HEARTBEAT,
    CREDIT,
    REFUSAL,
    MESSAGE,
    REQUEST,
    CONFIRMED,
    ATTACH,
    GRANT,
    REVOKE,
    RELEASE,
    ATOMIC,
    RESULT,
    DIAL,
    BATCH;

    private static final Kind[] ALL = values();

    public boolean isControl() {
      return compareTo(MESSAGE) < 0 || compareTo(CONFIRMED) > 0;
    }

    /** The first word, and for all but a one-way message an argument. */
    public int prefixSize() {
      return this == MESSAGE ? Long.BYTES : LONGEST_PREFIX;
    }
  }

  private WireFormat() {}

  @SuppressWarnings("EnumOrdinal")
  public static long firstWord(Kind kind, int id, int sender) {
    return kind.ordinal() | (long) id << 16 | (long) sender << 32;
  }

  /** Writes the longest prefix; what follows a shorter one then overwrites the argument. */
  static void putPrefix(long address, Kind kind, int id, int sender, long argument) {
    NativeMemory.putLong(address, firstWord(kind, id, sender));
    NativeMemory.putLong(address + Long.BYTES, argument);
  }

  public static @Nullable Kind kindOf(long firstWord) {
    int number = (int) firstWord & 0xffff;
    return number < Kind.ALL.length ? Kind.ALL[number] : null;
  }

  public static int idOf(long firstWord) {
    return (int) (firstWord >>> 16) & 0xffff;
  }

  public static int senderOf(long firstWord) {
    return (int) (firstWord >>> 32) & 0xffff;
  }

  static long withSender(long tag, int sender) {
    return tag | (long) sender << SENDER_SHIFT;
  }

  static int senderOfTag(long wireTag) {
    return (int) (wireTag >>> SENDER_SHIFT) & MAX_SENDER;
  }

  static long withoutSender(long wireTag) {
    return wireTag & (INTERNAL | Tags.MAX_MANAGED);
  }

  /** What starts a message in a batch: its tag, with the size where the sender would be. */
  static long entryWord(long tag, long size) {
    return withSender(tag, (int) size);
  }

  static int sizeOfEntry(long word) {
    return senderOfTag(word);
  }

  /** What a message takes of a batch: that word, and its bytes up to the next whole one. */
  static long entryLength(long size) {
    return Long.BYTES + ((size + Long.BYTES - 1) & -Long.BYTES);
  }

  static boolean isInternal(long tag) {
    return (tag & INTERNAL) != 0;
  }

  static long replyTag(long correlation) {
    return REPLIES | (correlation & NUMBER_MASK);
  }

  static boolean isReply(long tag) {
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
