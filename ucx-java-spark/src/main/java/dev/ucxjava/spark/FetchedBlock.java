package dev.ucxjava.spark;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;

import io.netty.buffer.Unpooled;
import java.io.IOException;
import java.io.InputStream;
import java.lang.foreign.MemorySegment;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Consumer;
import org.apache.spark.network.buffer.ManagedBuffer;

/** Fetched bytes, which Spark reads where UCX put them. It starts with one reference. */
final class FetchedBlock extends ManagedBuffer {
  private final List<MemorySegment> pieces;
  private final long size;
  private final Consumer<FetchedBlock> onRelease;
  private final AtomicInteger references = new AtomicInteger(1);

  /**
   * Every piece but the last has {@link Requests#LARGEST_PIECE} bytes, and none has more. {@code
   * onRelease} is called once, by the thread that drops the last reference.
   */
  FetchedBlock(List<MemorySegment> pieces, Consumer<FetchedBlock> onRelease) {
    this.pieces = pieces;
    this.size = pieces.stream().mapToLong(MemorySegment::byteSize).sum();
    this.onRelease = onRelease;
  }

  @Override
  public long size() {
    return size;
  }

  @Override
  public FetchedBlock retain() {
    references.updateAndGet(count -> count == 0 ? 0 : count + 1);
    return this;
  }

  @Override
  public FetchedBlock release() {
    if (references.getAndUpdate(count -> Math.max(0, count - 1)) == 1) {
      onRelease.accept(this);
    }
    return this;
  }

  /** Drops all references, whoever holds them. */
  void discard() {
    if (references.getAndSet(0) > 0) {
      onRelease.accept(this);
    }
  }

  @Override
  public InputStream createInputStream() {
    return new Reader();
  }

  /** A copy. Spark's shuffle reads only the stream. */
  @Override
  public ByteBuffer nioByteBuffer() throws IOException {
    return ByteBuffer.wrap(new Reader().readAllBytes());
  }

  @Override
  public Object convertToNetty() throws IOException {
    return Unpooled.wrappedBuffer(nioByteBuffer());
  }

  @Override
  public Object convertToNettyForSsl() throws IOException {
    return convertToNetty();
  }

  /** Released memory goes back to the pool, and would show another block's bytes. */
  private void requireHeld() throws IOException {
    if (references.get() == 0) {
      throw new IOException("the shuffle block has been released");
    }
  }

  private final class Reader extends InputStream {
    private long position;

    @Override
    public int read() throws IOException {
      if (remaining() == 0) {
        return -1;
      }
      requireHeld();
      byte next = piece().get(JAVA_BYTE, positionInPiece());
      position++;
      return Byte.toUnsignedInt(next);
    }

    @Override
    public int read(byte[] into, int offset, int length) throws IOException {
      Objects.checkFromIndexSize(offset, length, into.length);
      if (length == 0 || remaining() == 0) {
        return length == 0 ? 0 : -1;
      }
      requireHeld();
      int count = (int) Math.min(length, piece().byteSize() - positionInPiece());
      MemorySegment.copy(piece(), JAVA_BYTE, positionInPiece(), into, offset, count);
      position += count;
      return count;
    }

    @Override
    public long skip(long count) {
      long skipped = Math.clamp(count, 0, remaining());
      position += skipped;
      return skipped;
    }

    @Override
    public int available() {
      return (int) Math.min(Integer.MAX_VALUE, remaining());
    }

    private MemorySegment piece() {
      return pieces.get((int) (position / Requests.LARGEST_PIECE));
    }

    private long positionInPiece() {
      return position % Requests.LARGEST_PIECE;
    }

    private long remaining() {
      return size() - position;
    }
  }
}
