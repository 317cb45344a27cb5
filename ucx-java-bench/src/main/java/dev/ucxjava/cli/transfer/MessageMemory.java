package dev.ucxjava.cli.transfer;

import static java.lang.foreign.ValueLayout.JAVA_LONG;

import dev.ucxjava.Buffer;
import dev.ucxjava.Context;
import dev.ucxjava.cli.Failure;
import dev.ucxjava.cuda.Cuda;
import dev.ucxjava.cuda.CudaArena;
import dev.ucxjava.cuda.CudaDevice;
import java.io.EOFException;
import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.nio.channels.ReadableByteChannel;
import java.nio.channels.WritableByteChannel;
import java.util.List;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

/**
 * Hands out the memory that messages travel in, and fills, checks, loads and stores it. Only {@link
 * #allocate} and {@link #copy} know what kind of memory that is; the rest works on pieces in host
 * memory. For any thread.
 */
public final class MessageMemory {
  private static final long PIECE = 256 << 10;

  /** The options that choose the memory. */
  @Command
  public static final class Options {
    /** Where messages live. */
    enum Kind {
      HOST,
      CUDA
    }

    @Option(
        names = "--memory",
        paramLabel = "host|cuda",
        description = "Where this side's messages live. Default: host.")
    private Kind kind = Kind.HOST;

    @Option(
        names = "--device",
        paramLabel = "NUMBER",
        description = "The GPU for --memory cuda. Default: 0.")
    private @Nullable Integer device;

    public void useDevice(int number) {
      device = number;
    }

    public boolean onDevice() {
      return kind == Kind.CUDA;
    }

    /** Fails the command if the options disagree, or if there is no GPU for them. */
    public void validate() {
      if (device != null && !onDevice()) {
        throw Failure.wrongUsage("--device needs --memory cuda");
      }
      if (onDevice() && !Cuda.isAvailable()) {
        throw Failure.failed(
            "--memory cuda needs a GPU: " + Cuda.unavailableReason().orElseThrow());
      }
    }

    public MessageMemory open(Context context) {
      validate();
      return new MessageMemory(
          context, onDevice() ? Cuda.device(device == null ? 0 : device) : null);
    }

    /** These options as arguments, for a child process. */
    public List<String> arguments() {
      if (!onDevice()) {
        return List.of();
      }
      return device == null
          ? List.of("--memory=cuda")
          : List.of("--memory=cuda", "--device=" + device);
    }
  }

  private interface PieceAction<E extends Exception> {
    void accept(long offset, MemorySegment piece, MemorySegment staging) throws E;
  }

  private final Context context;
  private final @Nullable CudaDevice gpu;

  private MessageMemory(Context context, @Nullable CudaDevice gpu) {
    this.gpu = gpu;
    this.context = context;
  }

  /** Memory that travels without a copy; the caller closes it. */
  public Buffer allocate(long size) {
    if (gpu == null) {
      return context.allocate(size);
    }
    CudaArena arena = gpu.newArena();
    try {
      return context.borrow(arena.allocate(size), arena::close);
    } catch (RuntimeException e) {
      arena.close();
      throw e;
    }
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

  /** Copies between any two segments, and returns the second. */
  public MemorySegment copy(MemorySegment from, MemorySegment to) {
    if (gpu == null) {
      return to.copyFrom(from);
    }
    gpu.copy(from, to);
    return to;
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
