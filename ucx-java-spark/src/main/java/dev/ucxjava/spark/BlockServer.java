package dev.ucxjava.spark;

import dev.ucxjava.ActiveMessage;
import dev.ucxjava.Buffer;
import dev.ucxjava.Context;
import dev.ucxjava.Worker;
import dev.ucxjava.spark.Requests.Block;
import dev.ucxjava.spark.Requests.Piece;
import java.io.EOFException;
import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.nio.ByteBuffer;
import java.nio.MappedByteBuffer;
import java.nio.channels.FileChannel;
import java.util.ArrayList;
import java.util.List;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import org.apache.spark.network.buffer.FileSegmentManagedBuffer;
import org.apache.spark.storage.BlockId;
import org.apache.spark.storage.StorageUtils;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Answers {@link Requests} from this executor's shuffle files.
 *
 * <p>A piece is mapped for the length of one reply. A block is normally read once, so keeping the
 * mapping would save little, count as resident memory and pin the files of a removed shuffle.
 */
final class BlockServer {
  /** Finds a block in the executor's files. It may read from disk. */
  interface Locator {
    FileSegmentManagedBuffer locate(BlockId block) throws IOException;
  }

  private interface Answer {
    Buffer prepare(MemorySegment request) throws IOException;
  }

  /** With {@link Requests#LARGEST_PIECE}, this bounds the memory that any crowd of peers takes. */
  private static final int MOST_REPLIES = 64;

  private static final Logger log = LoggerFactory.getLogger(BlockServer.class);

  final UUID key = UUID.randomUUID();

  private final Context context;
  private final Locator locator;
  private final Executor disk;
  private final TransferMetrics metrics;
  private final Throttle replies = new Throttle(MOST_REPLIES);

  /** All that touches a file runs on {@code disk}, so a slow disk cannot stop the worker. */
  BlockServer(Context context, Locator locator, Executor disk, TransferMetrics metrics) {
    this.context = context;
    this.locator = locator;
    this.disk = disk;
    this.metrics = metrics;
  }

  void serveOn(Worker worker) {
    worker.onMessage(Requests.BATCH, request -> serve(request, this::readBatch));
    worker.onMessage(Requests.PIECE, request -> serve(request, this::mapPiece));
  }

  private CompletableFuture<@Nullable Void> serve(ActiveMessage request, Answer answer) {
    return replies.<@Nullable Void>submit(
        () ->
            CompletableFuture.completedFuture(request)
                .<@Nullable Void>thenComposeAsync(_ -> reply(request, answer), disk));
  }

  private CompletableFuture<@Nullable Void> reply(ActiveMessage request, Answer answer) {
    try (Buffer reply = answer.prepare(request.header())) {
      return request.reply(reply.segment());
    } catch (IOException | RuntimeException e) {
      log.warn("Refused a request for shuffle blocks from {}", request.sender().orElse(null), e);
      request.reject(e.toString());
      return CompletableFuture.<@Nullable Void>completedFuture(null);
    }
  }

  private Buffer readBatch(MemorySegment request) throws IOException {
    List<FileSegmentManagedBuffer> blocks = new ArrayList<>();
    long inlineBytes = 0;
    for (Block block : Requests.readBatch(key, request)) {
      FileSegmentManagedBuffer found = locator.locate(block.id());
      blocks.add(found);
      inlineBytes += Requests.isInline(found.size()) ? found.size() : 0;
    }
    long offset = blocks.size() * Requests.SIZE.byteSize();
    Buffer reply = context.allocate(offset + inlineBytes);
    try {
      for (int i = 0; i < blocks.size(); i++) {
        long size = blocks.get(i).size();
        reply.segment().setAtIndex(Requests.SIZE, i, size);
        if (size > 0 && Requests.isInline(size)) {
          read(blocks.get(i), reply.segment().asSlice(offset, size).asByteBuffer());
          offset += size;
        }
      }
    } catch (IOException | RuntimeException e) {
      reply.close();
      throw e;
    }
    metrics.bytesServed.inc(inlineBytes);
    return reply;
  }

  private static void read(FileSegmentManagedBuffer block, ByteBuffer into) throws IOException {
    try (FileChannel file = FileChannel.open(block.getFile().toPath())) {
      while (into.hasRemaining()) {
        if (file.read(into, block.getOffset() + into.position()) < 0) {
          throw truncated(block);
        }
      }
    }
  }

  private Buffer mapPiece(MemorySegment request) throws IOException {
    Piece piece = Requests.readPiece(key, request);
    FileSegmentManagedBuffer block = locator.locate(piece.block().id());
    if (piece.offset() > block.size() - piece.length()) {
      throw new EOFException(piece + " lies outside the block's " + block.size() + " bytes");
    }
    // Unlike a shared arena, a mapped buffer is unmapped without stopping every thread in turn.
    MappedByteBuffer mapped = map(block, piece);
    try {
      // The page faults happen here, and not later under the worker's lock.
      mapped.load();
      Buffer reply = context.borrow(MemorySegment.ofBuffer(mapped), () -> unmap(mapped));
      metrics.bytesServed.inc(piece.length());
      return reply;
    } catch (RuntimeException | Error e) {
      unmap(mapped);
      throw e;
    }
  }

  private MappedByteBuffer map(FileSegmentManagedBuffer block, Piece piece) throws IOException {
    try (FileChannel file = FileChannel.open(block.getFile().toPath())) {
      if (file.size() < block.getOffset() + block.size()) {
        throw truncated(block);
      }
      long start = block.getOffset() + piece.offset();
      MappedByteBuffer mapped = file.map(FileChannel.MapMode.READ_ONLY, start, piece.length());
      metrics.bytesMapped.inc(mapped.capacity());
      return mapped;
    }
  }

  private void unmap(MappedByteBuffer mapped) {
    StorageUtils.dispose(mapped);
    metrics.bytesMapped.dec(mapped.capacity());
  }

  private static EOFException truncated(FileSegmentManagedBuffer block) {
    return new EOFException(block.getFile() + " is shorter than its index says");
  }
}
