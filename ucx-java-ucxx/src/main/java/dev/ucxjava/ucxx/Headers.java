package dev.ucxjava.ucxx;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static java.lang.foreign.ValueLayout.JAVA_INT_UNALIGNED;
import static java.lang.foreign.ValueLayout.JAVA_LONG_UNALIGNED;

import dev.ucxjava.ActiveMessage;
import dev.ucxjava.Frame;
import dev.ucxjava.UcxException;
import java.lang.foreign.MemorySegment;
import java.util.ArrayList;
import java.util.List;

/** What the libraries send ahead of a payload, all in the machine's byte order. */
final class Headers {
  /** A flag that another follows, a count, then 100 device flags and 100 sizes, unpadded. */
  static final int MULTI_SIZE = 1209;

  static final int FRAMES_PER_MULTI = 100;

  private static final int COUNT_AT = 1;
  private static final int ON_DEVICE_AT = 9;
  private static final int SIZES_AT = 409;

  /** UCX's {@code UCS_MEMORY_TYPE_CUDA}. */
  private static final int CUDA = 1;

  /** UCXX's memory type, with no callback, the default policy and an empty header of the user's. */
  private static final int UCXX_MESSAGE_SIZE = 14;

  private Headers() {}

  /** A GPU's segments are the only ones that can be sent, and not be read by their sender. */
  static boolean isOnDevice(MemorySegment segment) {
    return !segment.isAccessibleBy(Thread.currentThread());
  }

  static MemorySegment ofMessage(Dialect dialect, MemorySegment body) {
    MemorySegment header = zeros(dialect == Dialect.UCXX ? UCXX_MESSAGE_SIZE : Integer.BYTES);
    header.set(JAVA_INT_UNALIGNED, 0, isOnDevice(body) ? CUDA : 0);
    return header;
  }

  static Frame frameOf(ActiveMessage message) {
    MemorySegment header = message.header();
    return new Frame(
        message.size(),
        header.byteSize() >= Integer.BYTES && header.get(JAVA_INT_UNALIGNED, 0) == CUDA);
  }

  static List<MemorySegment> ofMulti(List<MemorySegment> frames) {
    List<MemorySegment> headers = new ArrayList<>();
    for (int first = 0; first < frames.size(); first += FRAMES_PER_MULTI) {
      int count = Math.min(FRAMES_PER_MULTI, frames.size() - first);
      MemorySegment header = zeros(MULTI_SIZE);
      header.set(JAVA_BYTE, 0, (byte) (first + count < frames.size() ? 1 : 0));
      header.set(JAVA_LONG_UNALIGNED, COUNT_AT, count);
      for (int i = 0; i < count; i++) {
        MemorySegment frame = frames.get(first + i);
        header.asSlice(ON_DEVICE_AT).setAtIndex(JAVA_INT_UNALIGNED, i, isOnDevice(frame) ? 1 : 0);
        header.asSlice(SIZES_AT).setAtIndex(JAVA_LONG_UNALIGNED, i, frame.byteSize());
      }
      headers.add(header);
    }
    return headers;
  }

  /** Adds the frames that the header describes, and returns whether another header follows. */
  static boolean readMulti(MemorySegment header, List<Frame> into) {
    long count = header.get(JAVA_LONG_UNALIGNED, COUNT_AT);
    if (Long.compareUnsigned(count, FRAMES_PER_MULTI) > 0) {
      throw new UcxException(
          "a header of send_multi has at most %d frames, but this one says %s"
              .formatted(FRAMES_PER_MULTI, Long.toUnsignedString(count)));
    }
    for (int i = 0; i < count; i++) {
      into.add(
          new Frame(
              header.asSlice(SIZES_AT).getAtIndex(JAVA_LONG_UNALIGNED, i),
              header.asSlice(ON_DEVICE_AT).getAtIndex(JAVA_INT_UNALIGNED, i) != 0));
    }
    return header.get(JAVA_BYTE, 0) != 0;
  }

  static MemorySegment zeros(int size) {
    return MemorySegment.ofArray(new byte[size]);
  }
}
