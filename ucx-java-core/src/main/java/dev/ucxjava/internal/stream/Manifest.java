package dev.ucxjava.internal.stream;

import dev.ucxjava.Frame;
import dev.ucxjava.internal.connection.Connection;
import dev.ucxjava.internal.transfer.Dialect;
import dev.ucxjava.internal.transfer.ReceiveOperation;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.nio.ByteOrder;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * The message that announces a list of frames: a signature, the tag that the frames follow with,
 * and for each frame its size, with the top bit set for device memory.
 *
 * @param from the connection whose end fails the list; on the managed wire, the sender
 * @param order the place of its message among all arrivals
 */
public record Manifest(Connection from, long tag, long order, long frameTag, List<Frame> frames) {
  /** Each costs its receiver an operation, and a peer chooses their number. */
  static final int MOST_FRAMES = 65_536;

  /** "ucxjfrm1" in ASCII. */
  private static final long SIGNATURE = 0x316d72666a786375L;

  private static final long ON_DEVICE = Long.MIN_VALUE;
  private static final int PREFIX_WORDS = 2;
  private static final ValueLayout.OfLong WORD =
      ValueLayout.JAVA_LONG.withOrder(ByteOrder.LITTLE_ENDIAN);

  static MemorySegment encode(long frameTag, List<Frame> frames) {
    MemorySegment words = MemorySegment.ofArray(new long[PREFIX_WORDS + frames.size()]);
    words.setAtIndex(WORD, 0, SIGNATURE);
    words.setAtIndex(WORD, 1, frameTag);
    long index = PREFIX_WORDS;
    for (Frame frame : frames) {
      words.setAtIndex(WORD, index++, frame.size() | (frame.onDevice() ? ON_DEVICE : 0));
    }
    return words;
  }

  /** Returns null for any other message. */
  static @Nullable Manifest decode(
      ReceiveOperation received, MemorySegment words, Dialect dialect) {
    long count = words.byteSize() / Long.BYTES;
    if (words.byteSize() % Long.BYTES != 0
        || count < PREFIX_WORDS
        || count > PREFIX_WORDS + MOST_FRAMES
        || words.getAtIndex(WORD, 0) != SIGNATURE) {
      return null;
    }
    List<Frame> frames = new ArrayList<>();
    for (long index = PREFIX_WORDS; index < count; index++) {
      long word = words.getAtIndex(WORD, index);
      frames.add(new Frame(word & ~ON_DEVICE, (word & ON_DEVICE) != 0));
    }
    long tag = words.getAtIndex(WORD, 1);
    return new Manifest(
        Objects.requireNonNull(received.connection()),
        received.tag(),
        received.messageOrder(),
        dialect.frameTag(tag),
        List.copyOf(frames));
  }
}
