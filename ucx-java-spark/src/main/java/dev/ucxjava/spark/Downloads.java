package dev.ucxjava.spark;

import dev.ucxjava.Buffer;
import dev.ucxjava.spark.Requests.Block;
import dev.ucxjava.spark.Requests.Piece;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Queue;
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

/** Brings over a block that is too large for a batch's answer, piece by piece. For any thread. */
final class Downloads {
  /** A block to download, for as long as it is {@code wanted}. */
  record Order(Peer peer, Block block, long size, BooleanSupplier wanted) {}

  private static final int MOST_TO_DISK = 16;

  /** How many pieces a download to disk holds or awaits. */
  private static final int PIECES_AHEAD = 2;

  private final TransportConf conf;
  private final Executor blocking;

  /** Half-fetched blocks free nothing, so they must never fill the pool between them. */
  private final Throttle toMemory = new Throttle(Settings.POOL_LIMIT / 2);

  private final Throttle toDisk = new Throttle(MOST_TO_DISK);

  Downloads(TransportConf conf, Executor blocking) {
    this.conf = conf;
    this.blocking = blocking;
  }

  /** The block's pieces, which the caller closes. */
  CompletableFuture<List<Buffer>> toMemory(Order order) {
    return toMemory.submit(order.size(), () -> fetchPieces(order));
  }

  private static CompletableFuture<List<Buffer>> fetchPieces(Order order) {
    AtomicBoolean failed = new AtomicBoolean();
    BooleanSupplier wanted = () -> !failed.get() && order.wanted().getAsBoolean();
    List<CompletableFuture<Buffer>> pieces = new ArrayList<>();
    for (long offset = 0; offset < order.size(); offset += Requests.LARGEST_PIECE) {
      pieces.add(
          order
              .peer()
              .piece(Piece.at(order.block(), offset, order.size()), wanted)
              .whenComplete((_, failure) -> failed.compareAndSet(false, failure != null)));
    }
    return CompletableFuture.allOf(pieces.toArray(CompletableFuture[]::new))
        .whenComplete(
            (_, failure) -> {
              if (failure != null) {
                discard(pieces);
              }
            })
        .thenApply(_ -> pieces.stream().map(CompletableFuture::join).toList());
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

  private static void copy(Order order, DownloadFileWritableChannel out) throws IOException {
    Queue<CompletableFuture<Buffer>> ahead = new ArrayDeque<>();
    try {
      for (long offset = 0; offset < order.size(); offset += Requests.LARGEST_PIECE) {
        ahead.add(
            order.peer().piece(Piece.at(order.block(), offset, order.size()), order.wanted()));
        if (ahead.size() == PIECES_AHEAD) {
          write(ahead.remove(), out);
        }
      }
      while (!ahead.isEmpty()) {
        write(ahead.remove(), out);
      }
    } finally {
      discard(ahead);
    }
  }

  private static void write(CompletableFuture<Buffer> piece, DownloadFileWritableChannel out)
      throws IOException {
    try (Buffer buffer = piece.join()) {
      ByteBuffer bytes = buffer.segment().asByteBuffer();
      while (bytes.hasRemaining()) {
        out.write(bytes);
      }
    }
  }

  private static void discard(Collection<CompletableFuture<Buffer>> pieces) {
    for (CompletableFuture<Buffer> piece : pieces) {
      var _ = piece.thenAccept(Buffer::close);
    }
  }
}
