package dev.ucxjava.cli;

import static java.lang.foreign.ValueLayout.JAVA_LONG;

import dev.ucxjava.Buffer;
import dev.ucxjava.Context;
import java.io.EOFException;
import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.nio.channels.ReadableByteChannel;
import java.nio.channels.WritableByteChannel;
import java.util.List;
import picocli.CommandLine.Command;

/**
 * Hands out the memory that messages travel in, and fills, checks, loads and stores it. Only {@link
 * #allocate} and {@link #copy} know what kind of memory that is; the rest works on pieces in host
 * memory. For any thread.
 */
public final class MessageMemory implements AutoCloseable {
  private static final long PIECE = 256 << 10;

  /** The options that choose the memory. */
  @Command
  public static final class Options {
    public MessageMemory open(Context context) {
      return new MessageMemory(context);
    }

    /** These options as arguments, for a child process. */
    public List<String> arguments() {
      return List.of();
    }
  }

  private interface PieceAction<E extends Exception> {
    void accept(long offset, MemorySegment piece, MemorySegment staging) throws E;
  }

  private final Context context;

  private MessageMemory(Context context) {
    this.context = context;
  }

  /** Memory that travels without a copy; the caller closes it. */
  public Buffer allocate(long size) {
    return context.allocate(size);
  }

  /** Writes a pattern in which every byte depends on its offset and on the seed. */
  public void fill(MemorySegment message, long seed) {
    inPieces(message, (offset, piece, staging) -> copy(pattern(offset, piece, seed), piece));
  }

  /** Fails the command unless the message has that size and holds the pattern. */
  public void check(MemorySegment message, long size, long seed) {
    requireSize(message, size);
    inPieces(
        message,
        (offset, piece, staging) ->
            requireSame(copy(piece, staging), pattern(offset, piece, seed), offset));
  }

  /** Fails the command unless the two hold the same bytes. */
  public void checkEqual(MemorySegment message, MemorySegment original) {
    requireSize(message, original.byteSize());
    inPieces(
        message,
        (offset, piece, staging) -> {
          try (Buffer other = context.allocate(piece.byteSize())) {
            MemorySegment expected =
                copy(original.asSlice(offset, piece.byteSize()), other.segment());
            requireSame(copy(piece, staging), expected, offset);
          }
        });
  }

  /** Fills the whole message from the channel. */
  public void load(ReadableByteChannel source, MemorySegment message) throws IOException {
    inPieces(
        message,
        (offset, piece, staging) -> {
          for (var bytes = staging.asByteBuffer(); bytes.hasRemaining(); ) {
            if (source.read(bytes) < 0) {
              throw new EOFException("the file ended after " + (offset + bytes.position()) + " B");
            }
          }
          copy(staging, piece);
        });
  }

  /** Writes the whole message to the channel. */
  public void store(MemorySegment message, WritableByteChannel target) throws IOException {
    inPieces(
        message,
        (offset, piece, staging) -> {
          for (var bytes = copy(piece, staging).asByteBuffer(); bytes.hasRemaining(); ) {
            target.write(bytes);
          }
        });
  }

  /** Call it after the workers that used the memory are closed. */
  @Override
  public void close() {}

  private MemorySegment copy(MemorySegment from, MemorySegment to) {
    return to.copyFrom(from);
  }

  private <E extends Exception> void inPieces(MemorySegment message, PieceAction<E> action)
      throws E {
    try (Buffer staging = context.allocate(Math.min(PIECE, message.byteSize()))) {
      for (long offset = 0; offset < message.byteSize(); offset += PIECE) {
        long size = Math.min(PIECE, message.byteSize() - offset);
        action.accept(offset, message.asSlice(offset, size), staging.segment().asSlice(0, size));
      }
    }
  }

  private static MemorySegment pattern(long offset, MemorySegment piece, long seed) {
    long[] words = new long[(int) Math.ceilDiv(piece.byteSize(), JAVA_LONG.byteSize())];
    long first = offset / JAVA_LONG.byteSize() + 1;
    for (int i = 0; i < words.length; i++) {
      long mixed = (first + i) * 0x9e3779b97f4a7c15L + seed * 0xbf58476d1ce4e5b9L;
      words[i] = mixed ^ (mixed >>> 32);
    }
    return MemorySegment.ofArray(words).asSlice(0, piece.byteSize());
  }

  private static void requireSize(MemorySegment message, long size) {
    if (message.byteSize() != size) {
      throw Failure.failed(message.byteSize() + " bytes arrived in place of " + size);
    }
  }

  private static void requireSame(MemorySegment actual, MemorySegment expected, long offset) {
    long difference = actual.mismatch(expected);
    if (difference >= 0) {
      throw Failure.failed(
          "the message differs from what was sent at byte " + (offset + difference));
    }
  }
}
