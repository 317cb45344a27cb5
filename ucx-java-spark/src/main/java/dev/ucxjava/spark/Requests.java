package dev.ucxjava.spark;

import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.ArrayList;
import java.util.List;
import java.util.UUID;
import org.apache.spark.storage.BlockId;
import org.apache.spark.storage.ShuffleBlockBatchId;
import org.apache.spark.storage.ShuffleBlockId;

/**
 * What executors ask of each other. A request is the header of a confirmed active message: the
 * server's key, a tag, then numbers, big-endian. It has no way to name a path, or any block but a
 * shuffle's. The answer is a message with that tag, because only those can be handed over.
 */
final class Requests {
  /**
   * Asks for up to {@link #MOST_BLOCKS} blocks. The answer holds the size of each, followed by the
   * bytes of those that are {@linkplain #isInline inline}.
   */
  static final int BATCH = 1;

  /** Asks for a range of one block, by offset and length. The answer is its bytes. */
  static final int PIECE = 2;

  /** The code of a rejection that asking again would not change. */
  static final int REFUSED = 1;

  /** The code of a rejection for want of memory. */
  static final int BUSY = 2;

  static final int MOST_BLOCKS = 32;
  static final int LARGEST_PIECE = 4 << 20;
  static final ValueLayout.OfLong SIZE = ValueLayout.JAVA_LONG.withOrder(ByteOrder.BIG_ENDIAN);

  /** A block up to this size is not worth a request of its own. */
  static final int LARGEST_INLINE = LARGEST_PIECE / MOST_BLOCKS;

  private static final int KEY_BYTES = 2 * Long.BYTES;
  private static final int PREFIX_BYTES = KEY_BYTES + Long.BYTES;
  private static final int BLOCK_BYTES = Long.BYTES + 3 * Integer.BYTES;
  private static final int RANGE_BYTES = Long.BYTES + Integer.BYTES;

  /** The partitions of one map task's output from {@code start} to before {@code end}. */
  record Block(int shuffleId, long mapId, int start, int end) {
    Block {
      if (shuffleId < 0 || mapId < 0 || start < 0 || end <= start) {
        throw new IllegalArgumentException(
            "no block has shuffle %d, map %d and partitions %d to %d"
                .formatted(shuffleId, mapId, start, end));
      }
    }

    static Block named(String name) {
      return switch (BlockId.apply(name)) {
        case ShuffleBlockId id ->
            new Block(id.shuffleId(), id.mapId(), id.reduceId(), id.reduceId() + 1);
        case ShuffleBlockBatchId id ->
            new Block(id.shuffleId(), id.mapId(), id.startReduceId(), id.endReduceId());
        default -> throw new IllegalArgumentException(name + " is not a shuffle block");
      };
    }

    BlockId id() {
      return end == start + 1
          ? new ShuffleBlockId(shuffleId, mapId, start)
          : new ShuffleBlockBatchId(shuffleId, mapId, start, end);
    }
  }

  record Piece(Block block, long offset, int length) {
    Piece {
      if (offset < 0 || length < 1 || length > LARGEST_PIECE) {
        throw new IllegalArgumentException("no piece has offset " + offset + ", length " + length);
      }
    }

    /** The largest piece from that offset of a block of that size. */
    static Piece at(Block block, long offset, long size) {
      return new Piece(block, offset, (int) Math.min(LARGEST_PIECE, size - offset));
    }
  }

  private Requests() {}

  static boolean isInline(long size) {
    return size <= LARGEST_INLINE;
  }

  static MemorySegment batch(UUID key, long tag, List<Block> blocks) {
    ByteBuffer out = start(key, tag, blocks.size() * BLOCK_BYTES);
    blocks.forEach(block -> put(out, block));
    return MemorySegment.ofBuffer(out.flip());
  }

  static MemorySegment piece(UUID key, long tag, Piece piece) {
    ByteBuffer out = start(key, tag, BLOCK_BYTES + RANGE_BYTES);
    put(out, piece.block());
    return MemorySegment.ofBuffer(out.putLong(piece.offset()).putInt(piece.length()).flip());
  }

  static List<Block> readBatch(UUID key, MemorySegment header) {
    ByteBuffer in = open(key, header);
    int count = in.remaining() / BLOCK_BYTES;
    requireWellFormed(count > 0 && count <= MOST_BLOCKS && in.remaining() % BLOCK_BYTES == 0);
    List<Block> blocks = new ArrayList<>(count);
    while (in.hasRemaining()) {
      blocks.add(take(in));
    }
    return blocks;
  }

  static Piece readPiece(UUID key, MemorySegment header) {
    ByteBuffer in = open(key, header);
    requireWellFormed(in.remaining() == BLOCK_BYTES + RANGE_BYTES);
    return new Piece(take(in), in.getLong(), in.getInt());
  }

  /** The tag for the answer to a request that has been read. */
  static long tagOf(MemorySegment header) {
    return header.get(SIZE, KEY_BYTES);
  }

  private static ByteBuffer start(UUID key, long tag, int moreBytes) {
    return ByteBuffer.allocate(PREFIX_BYTES + moreBytes)
        .putLong(key.getMostSignificantBits())
        .putLong(key.getLeastSignificantBits())
        .putLong(tag);
  }

  private static ByteBuffer open(UUID key, MemorySegment header) {
    ByteBuffer in = ByteBuffer.wrap(header.toArray(ValueLayout.JAVA_BYTE));
    requireWellFormed(in.remaining() >= PREFIX_BYTES);
    if (!key.equals(new UUID(in.getLong(), in.getLong()))) {
      throw new IllegalArgumentException("the request is for another application or executor");
    }
    return in.position(PREFIX_BYTES);
  }

  private static void put(ByteBuffer out, Block block) {
    out.putInt(block.shuffleId()).putLong(block.mapId()).putInt(block.start()).putInt(block.end());
  }

  private static Block take(ByteBuffer in) {
    return new Block(in.getInt(), in.getLong(), in.getInt(), in.getInt());
  }

  private static void requireWellFormed(boolean wellFormed) {
    if (!wellFormed) {
      throw new IllegalArgumentException("the request has the wrong length");
    }
  }
}
