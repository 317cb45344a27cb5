package dev.ucxjava.spark;

import dev.ucxjava.ActiveMessage;
import dev.ucxjava.Buffer;
import dev.ucxjava.Context;
import dev.ucxjava.Endpoint;
import dev.ucxjava.UcxException;
import dev.ucxjava.UcxStatus;
import dev.ucxjava.Worker;
import dev.ucxjava.spark.Requests.Block;
import dev.ucxjava.spark.Requests.Piece;
import java.io.EOFException;
import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.util.ArrayList;
import java.util.List;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import org.apache.spark.network.buffer.FileSegmentManagedBuffer;
import org.apache.spark.storage.BlockId;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Answers {@link Requests} with pooled buffers, which it fills from this executor's files. */
final class BlockServer {
  /** Finds a block in the executor's files. It may read from disk. */
  interface Locator {
    FileSegmentManagedBuffer locate(BlockId block) throws IOException;
  }

  private interface Answer {
    Buffer prepare(MemorySegment request) throws IOException;
  }

  /** With {@link Requests#LARGEST_PIECE}, this bounds the memory that any crowd of peers takes. */
  private static final int MOST_ANSWERS = 64;

  private static final Logger log = LoggerFactory.getLogger(BlockServer.class);

  final UUID key = UUID.randomUUID();

  private final Context context;
  private final Locator locator;
  private final Executor disk;
  private final TransferMetrics metrics;
  private final Throttle answers = new Throttle(MOST_ANSWERS);

  /** All that touches a file runs on {@code disk}, so a slow disk cannot stop the worker. */
  BlockServer(Context context, Locator locator, Executor disk, TransferMetrics metrics) {
    this.context = context;
    this.locator = locator;
    this.disk = disk;
    this.metrics = metrics;
  }

  void serveOn(Worker worker) {
    worker.onMessage(Requests.BATCH, request -> serve(request, this::readBatch));
    worker.onMessage(Requests.PIECE, request -> serve(request, this::readPiece));
  }

  private CompletableFuture<@Nullable Void> serve(ActiveMessage request, Answer answer) {
    return answers.<@Nullable Void>submit(
        () ->
            CompletableFuture.completedFuture(request)
                .<@Nullable Void>thenComposeAsync(_ -> send(request, answer), disk));
  }

  private CompletableFuture<@Nullable Void> send(ActiveMessage request, Answer answer) {
    Endpoint client = request.sender().orElseThrow();
    if (request.cancelled().isDone()) {
      return CompletableFuture.<@Nullable Void>completedFuture(null);
    }
    try (Buffer bytes = answer.prepare(request.header())) {
      return client.handOver(Requests.tagOf(request.header()), bytes);
    } catch (IOException | RuntimeException e) {
      log.warn("Refused a request for shuffle blocks from {}", client, e);
      boolean busy = e instanceof UcxException ucx && ucx.status() == UcxStatus.NO_MEMORY;
      request.reject(busy ? Requests.BUSY : Requests.REFUSED, e.toString());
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
    Buffer answer = context.allocate(offset + inlineBytes);
    try {
      for (int i = 0; i < blocks.size(); i++) {
        long size = blocks.get(i).size();
        answer.segment().setAtIndex(Requests.SIZE, i, size);
        if (size > 0 && Requests.isInline(size)) {
          read(blocks.get(i), 0, answer.segment().asSlice(offset, size));
          offset += size;
        }
      }
      return answer;
    } catch (IOException | RuntimeException e) {
      answer.close();
      throw e;
    }
  }

  private Buffer readPiece(MemorySegment request) throws IOException {
    Piece piece = Requests.readPiece(key, request);
    FileSegmentManagedBuffer block = locator.locate(piece.block().id());
    if (piece.offset() > block.size() - piece.length()) {
      throw new EOFException(piece + " lies outside the block's " + block.size() + " bytes");
    }
    Buffer answer = context.allocate(piece.length());
    try {
      read(block, piece.offset(), answer.segment());
      return answer;
    } catch (IOException | RuntimeException e) {
      answer.close();
      throw e;
    }
  }

  private void read(FileSegmentManagedBuffer block, long offset, MemorySegment into)
      throws IOException {
    ByteBuffer bytes = into.asByteBuffer();
    try (FileChannel file = FileChannel.open(block.getFile().toPath())) {
      while (bytes.hasRemaining()) {
        if (file.read(bytes, block.getOffset() + offset + bytes.position()) < 0) {
          throw new EOFException(block.getFile() + " is shorter than its index says");
        }
      }
    }
    metrics.bytesServed.inc(into.byteSize());
  }
}
