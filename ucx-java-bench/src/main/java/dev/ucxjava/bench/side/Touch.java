package dev.ucxjava.bench.side;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static java.lang.foreign.ValueLayout.JAVA_LONG_UNALIGNED;

import dev.ucxjava.cli.Failure;
import java.lang.foreign.MemorySegment;

/**
 * Writes every byte of each message that a side sends, and reads every byte of each that it
 * receives, with the same code for all contenders. The bytes are the low byte of the message's
 * number, so reading checks them too.
 */
final class Touch {
  /** A method that is called this often is compiled whole, and soon, at any size. */
  private static final int PIECE = 16 << 10;

  private static final long EACH_BYTE = 0x0101_0101_0101_0101L;

  private final boolean wanted;
  private byte written;
  private byte read;

  Touch(Workload workload) {
    wanted = workload.touch();
  }

  void write(MemorySegment message) {
    if (wanted) {
      written++;
      for (long start = 0; start < message.byteSize(); start += PIECE) {
        fill(piece(message, start), written);
      }
    }
  }

  void read(MemorySegment message) {
    if (wanted) {
      read++;
      for (long start = 0; start < message.byteSize(); start += PIECE) {
        if (!holdsOnly(piece(message, start), read)) {
          throw Failure.failed(
              "the message differs from what was sent, from byte " + start + " on");
        }
      }
    }
  }

  private static MemorySegment piece(MemorySegment message, long start) {
    return message.asSlice(start, Math.min(PIECE, message.byteSize() - start));
  }

  private static void fill(MemorySegment piece, byte value) {
    long word = Byte.toUnsignedLong(value) * EACH_BYTE;
    int size = (int) piece.byteSize();
    for (int i = 0; i < size / Long.BYTES; i++) {
      piece.setAtIndex(JAVA_LONG_UNALIGNED, i, word);
    }
    for (int i = size - size % Long.BYTES; i < size; i++) {
      piece.set(JAVA_BYTE, i, value);
    }
  }

  private static boolean holdsOnly(MemorySegment piece, byte value) {
    long word = Byte.toUnsignedLong(value) * EACH_BYTE;
    int size = (int) piece.byteSize();
    long differences = 0;
    for (int i = 0; i < size / Long.BYTES; i++) {
      differences |= piece.getAtIndex(JAVA_LONG_UNALIGNED, i) ^ word;
    }
    for (int i = size - size % Long.BYTES; i < size; i++) {
      differences |= piece.get(JAVA_BYTE, i) ^ value;
    }
    return differences == 0;
  }
}
