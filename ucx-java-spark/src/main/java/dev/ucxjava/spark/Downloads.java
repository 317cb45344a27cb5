package dev.ucxjava.spark;

import dev.ucxjava.Buffer;
import dev.ucxjava.Context;
import dev.ucxjava.spark.Requests.Block;
import dev.ucxjava.spark.Requests.Piece;
import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.Executor;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.BooleanSupplier;
import org.apache.spark.network.buffer.ManagedBuffer;
import org.apache.spark.network.shuffle.DownloadFile;
import org.apache.spark.network.shuffle.DownloadFileManager;
import org.apache.spark.network.shuffle.DownloadFileWritableChannel;
import org.apache.spark.network.util.TransportConf;

/** Brings over a block that is too large for a batch's reply, piece by piece. For any thread. */
final class Downloads {
  /** A block to download, for as long as it is {@code wanted}. */
  record Order(Peer peer, Block block, long size, BooleanSupplier wanted) {}

  /** Each holds two pieces. */
  private static final int MOST_TO_DISK = 16;

  private final Context context;
  private final TransportConf conf;
  private final Executor blocking;
  private final Throttle toDisk = new Throttle(MOST_TO_DISK);

  Downloads(Context context, TransportConf conf, Executor blocking) {
    this.context = context;
    this.conf = conf;
    this.blocking = blocking;
  }

  /** The block in a buffer, which the caller closes. */
  CompletableFuture<Buffer> toMemory(Order order) {
    Buffer buffer = context.allocate(order.size());
    AtomicBoolean failed = new AtomicBoolean();
    BooleanSupplier wanted = () -> !failed.get() && order.wanted().getAsBoolean();
    List<CompletableFuture<?>> pieces = new ArrayList<>();
    for (long offset = 0; offset < order.size(); offset += Requests.LARGEST_PIECE) {
      Piece piece = Piece.at(order.block(), offset, order.size());
      pieces.add(
          order
              .peer()
              .piece(piece, buffer.segment().asSlice(offset), wanted)
              .whenComplete((_, failure) -> failed.compareAndSet(false, failure != null)));
    }
    // Even after a failure every piece must end first, or it could land in a reused buffer.
    return CompletableFuture.allOf(pieces.toArray(CompletableFuture[]::new))
        .whenComplete(
            (_, failure) -> {
              if (failure != null) {
                buffer.close();
              }
            })
        .thenApply(_ -> buffer);
  }

  /** The block in a file, which Spark deletes when the task ends. */
  CompletableFuture<ManagedBuffer> toDisk(Order order, DownloadFileManager files) {
    return toDisk.submit(() -> CompletableFuture.supplyAsync(() -> save(order, files), blocking));
  }

  private ManagedBuffer save(Order order, DownloadFileManager files) {
    DownloadFile file = files.createTempFile(conf);
    boolean kept = false;
    try (DownloadFileWritableChannel out = file.openForWriting()) {
      copy(order, out);
      ManagedBuffer saved = out.closeAndRead();
      kept = files.registerTempFileToClean(file);
      return saved;
    } catch (IOException e) {
      throw new CompletionException(e);
    } finally {
      if (!kept) {
        file.delete();
      }
    }
  }

  /** Fetches each piece while the one before it is written. */
  private void copy(Order order, DownloadFileWritableChannel out) throws IOException {
    try (Buffer halves = context.allocate(2L * Requests.LARGEST_PIECE)) {
      CompletableFuture<MemorySegment> next = fetch(order, 0, halves);
      try {
        for (long offset = 0; offset < order.size(); ) {
          ByteBuffer piece = next.join().asByteBuffer();
          offset += piece.remaining();
          if (offset < order.size()) {
            next = fetch(order, offset, halves);
          }
          while (piece.hasRemaining()) {
            out.write(piece);
          }
        }
      } finally {
        // A piece that still waits for its turn must not outlive the buffer.
        next.handle((_, _) -> true).join();
      }
    }
  }

  private static CompletableFuture<MemorySegment> fetch(Order order, long offset, Buffer halves) {
    MemorySegment half = halves.segment().asSlice(offset % halves.segment().byteSize());
    return order.peer().piece(Piece.at(order.block(), offset, order.size()), half, order.wanted());
  }
}
