package dev.ucxjava.internal.engine;

import dev.ucxjava.Tags;
import dev.ucxjava.internal.ucx.NativeMemory;
import org.jspecify.annotations.Nullable;

/** The numbers and bit layouts of the managed wire, as docs/protocol.md gives them. */
final class WireFormat {
  static final int VERSION = 1;

  /** "ucx-java" in ASCII: tells our clients from other UCX clients before they are accepted. */
  static final long CLIENT_ID = 0x7563782d6a617661L;

  /** The one UCX active-message id; the user's id travels in the prefix of the header. */
  static final int MESSAGE_ID = 1023;

  static final int MAX_SENDER = 0x7fff;
  static final int LONGEST_PREFIX = 2 * Long.BYTES;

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
  static final long STREAM_TAG = INTERNAL | 2L << CHANNEL_SHIFT;

  /** What an active message is; the ordinal is its number on the wire. */
  enum Kind {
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

    boolean isControl() {
      return compareTo(MESSAGE) < 0 || compareTo(CONFIRMED) > 0;
    }

    /** The first word, and for all but a one-way message an argument. */
    int prefixSize() {
      return this == MESSAGE ? Long.BYTES : LONGEST_PREFIX;
    }
  }

  private WireFormat() {}

  @SuppressWarnings("EnumOrdinal")
  static long firstWord(Kind kind, int id, int sender) {
    return kind.ordinal() | (long) id << 16 | (long) sender << 32;
  }

  /** Writes the longest prefix; what follows a shorter one then overwrites the argument. */
  static void putPrefix(long address, Kind kind, int id, int sender, long argument) {
    NativeMemory.putLong(address, firstWord(kind, id, sender));
    NativeMemory.putLong(address + Long.BYTES, argument);
  }

  static @Nullable Kind kindOf(long firstWord) {
    int number = (int) firstWord & 0xffff;
    return number < Kind.ALL.length ? Kind.ALL[number] : null;
  }

  static int idOf(long firstWord) {
    return (int) (firstWord >>> 16) & 0xffff;
  }

  static int senderOf(long firstWord) {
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
