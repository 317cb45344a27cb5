package dev.ucxjava.internal.lane.framed;

import dev.ucxjava.internal.memory.Place;
import org.jspecify.annotations.Nullable;

/**
 * What a frame is, as docs/protocol.md gives it. A frame starts with two words. The first holds the
 * type's number, the size of a header that follows, and the size of the body; the second a label.
 */
enum FrameType {
  /** The label is the tag. */
  TAG(true),
  MESSAGE(true),
  /** As {@link #TAG}, with a body that stays with the sender until it is asked for. */
  TAG_OFFER(false),
  MESSAGE_OFFER(false),
  /** Asks for the body of the offer whose number is the label. */
  FETCH(false),
  DECLINE(false),
  /** The next bytes of the oldest body that was asked for by a fetch or a get. */
  PIECE(true),
  /** The label is the lease, and the header the offset. */
  PUT(true),
  GET(false),
  /** Asks for a {@link #FLUSHED}, which shows that all earlier puts have taken effect. */
  FLUSH(false),
  FLUSHED(false),
  HEARTBEAT(false),
  /** In place of pieces: the pipe brings the body of the offer whose number is the label. */
  BROUGHT(false),

  /** As {@link #PUT}, with a header that is a {@link RangeHeader}. */
  PUT_RANGES(true),
  GET_RANGES(false);

  static final int HEAD_SIZE = 2 * Long.BYTES;
  static final int LONGEST_HEADER = 8016;
  static final long LARGEST_BODY = (1L << 42) - 1;

  /** Set in the first word if the pipe moves the body by itself. */
  static final long BY_RENDEZVOUS = 0x80;

  /** Set in the first word of an offer whose body needs no receive, only room in the window. */
  static final long DEFERRED = 0x40;

  /** Set in the first word of an offer whose header ends with the {@link Place} of its body. */
  static final long PLACED = 0x20;

  /** Set in the first word of a placed offer that is paid from the window, as if it came whole. */
  static final long IN_WINDOW = 0x80;

  private static final FrameType[] ALL = values();
  private static final int HEADER_SHIFT = 8;
  private static final int SIZE_SHIFT = 22;

  /** Whether the body follows the header. */
  final boolean carriesBody;

  FrameType(boolean carriesBody) {
    this.carriesBody = carriesBody;
  }

  static @Nullable FrameType of(long word) {
    int number = (int) (word & (PLACED - 1));
    return number < ALL.length ? ALL[number] : null;
  }

  static int headerSize(long word) {
    return (int) (word & ((1 << SIZE_SHIFT) - 1)) >>> HEADER_SHIFT;
  }

  static long withPlace(long word) {
    return (word | PLACED) + ((long) Place.SIZE << HEADER_SHIFT);
  }

  /** Whether it starts a {@link #TAG} frame with no flag and no header. */
  static boolean isPlainTag(long word) {
    return (word & ((1 << SIZE_SHIFT) - 1)) == 0;
  }

  static long bodySize(long word) {
    return word >>> SIZE_SHIFT;
  }

  @SuppressWarnings("EnumOrdinal")
  long word(long headerSize, long bodySize) {
    return ordinal() | headerSize << HEADER_SHIFT | bodySize << SIZE_SHIFT;
  }

  boolean hasTag() {
    return this == TAG || this == TAG_OFFER;
  }

  boolean isOffer() {
    return this == TAG_OFFER || this == MESSAGE_OFFER;
  }
}
