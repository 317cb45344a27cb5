package dev.ucxjava.spark;

import dev.ucxjava.Buffer;
import dev.ucxjava.MessageRejectedException;
import dev.ucxjava.spark.Downloads.Order;
import dev.ucxjava.spark.Requests.Block;
import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicBoolean;
import org.apache.spark.ExecutorDeadException;
import org.apache.spark.network.buffer.ManagedBuffer;
import org.apache.spark.network.shuffle.BlockFetchingListener;
import org.apache.spark.network.shuffle.BlockStoreClient;
import org.apache.spark.network.shuffle.DownloadFileManager;
import org.apache.spark.network.shuffle.RetryingBlockTransferor;
import org.apache.spark.network.shuffle.checksum.Cause;
import org.apache.spark.network.util.TransportConf;
import org.jspecify.annotations.Nullable;

/**
 * Fetches blocks for one task, in the place of Spark's Netty client. Spark decides which blocks go
 * together, how many bytes are in flight, and when to try again. For any thread.
 */
final class TaskFetcher extends BlockStoreClient {
  private final Peers peers;
  private final Downloads downloads;
  private final TransferMetrics metrics;
  private final BlockStoreClient sparksOwn;
  private final Set<FetchedBlock> held = ConcurrentHashMap.newKeySet();
  private volatile boolean open = true;

  TaskFetcher(
      TransportConf conf,
      Peers peers,
      Downloads downloads,
      TransferMetrics metrics,
      BlockStoreClient sparksOwn) {
    this.transportConf = conf;
    this.peers = peers;
    this.downloads = downloads;
    this.metrics = metrics;
    this.sparksOwn = sparksOwn;
  }

  /** Does not block. Spark passes {@code files} when the blocks are too large for memory. */
  @Override
  public void fetchBlocks(
      String host,
      int port,
      String executorId,
      String[] names,
      BlockFetchingListener listener,
      @Nullable DownloadFileManager files) {
    new RetryingBlockTransferor(
            transportConf,
            (missing, retrying) ->
                new Attempt(executorId, (BlockFetchingListener) retrying, files)
                    .start(List.of(missing)),
            names,
            listener)
        .start();
  }

  @Override
  public Cause diagnoseCorruption(
      String host,
      int port,
      String executorId,
      int shuffleId,
      long mapId,
      int reduceId,
      long checksum,
      String algorithm) {
    return sparksOwn.diagnoseCorruption(
        host, port, executorId, shuffleId, mapId, reduceId, checksum, algorithm);
  }

  /** Stops fetching, and takes back the blocks that Spark has not released. */
  @Override
  public void close() {
    open = false;
    held.forEach(FetchedBlock::discard);
  }

  private FetchedBlock hold(List<MemorySegment> bytes, List<Buffer> owners) {
    FetchedBlock block =
        new FetchedBlock(
            bytes,
            self -> {
              held.remove(self);
              owners.forEach(Buffer::close);
            });
    held.add(block);
    if (!open) {
      block.discard();
    }
    return block;
  }

  /** One try at some blocks of one executor. It reports each of them once. */
  private final class Attempt {
    private final String executorId;
    private final BlockFetchingListener listener;
    private final @Nullable DownloadFileManager files;
    private final Set<String> unreported = ConcurrentHashMap.newKeySet();

    /** After one failure, Spark ignores the rest of the attempt or fails the task. */
    private final AtomicBoolean failed = new AtomicBoolean();

    Attempt(
        String executorId, BlockFetchingListener listener, @Nullable DownloadFileManager files) {
      this.executorId = executorId;
      this.listener = listener;
      this.files = files;
    }

    void start(List<String> names) {
      if (!open) {
        return;
      }
      List<Block> blocks = names.stream().map(Block::named).toList();
      unreported.addAll(names);
      CompletableFuture<Peer> connected = peers.get(executorId);
      for (int from = 0; from < names.size(); from += Requests.MOST_BLOCKS) {
        int to = Math.min(names.size(), from + Requests.MOST_BLOCKS);
        List<String> batchNames = names.subList(from, to);
        List<Block> batch = blocks.subList(from, to);
        failWith(
            connected.thenCompose(
                peer ->
                    peer.batch(batch, this::isWanted)
                        .thenAccept(answer -> unpack(peer, batchNames, batch, answer))));
      }
    }

    private void unpack(Peer peer, List<String> names, List<Block> blocks, Buffer answer) {
      try (answer) {
        MemorySegment bytes = answer.segment();
        long offset = blocks.size() * Requests.SIZE.byteSize();
        for (int i = 0; i < blocks.size() && isWanted(); i++) {
          long size = bytes.getAtIndex(Requests.SIZE, i);
          if (Requests.isInline(size)) {
            deliver(
                names.get(i), hold(List.of(bytes.asSlice(offset, size)), List.of(answer.retain())));
            offset += size;
          } else {
            download(names.get(i), new Order(peer, blocks.get(i), size, this::isWanted));
          }
        }
      }
    }

    private void download(String name, Order order) {
      CompletableFuture<? extends ManagedBuffer> block =
          files == null
              ? downloads
                  .toMemory(order)
                  .thenApply(pieces -> hold(pieces.stream().map(Buffer::segment).toList(), pieces))
              : downloads.toDisk(order, files);
      failWith(block.thenAccept(fetched -> deliver(name, fetched)));
    }

    private void deliver(String name, ManagedBuffer block) {
      try {
        if (open && unreported.remove(name)) {
          metrics.blocksFetched.inc();
          metrics.bytesFetched.inc(block.size());
          listener.onBlockFetchSuccess(name, block);
        }
      } finally {
        block.release();
      }
    }

    private void failWith(CompletableFuture<?> step) {
      var _ =
          step.whenComplete(
              (_, failure) -> {
                if (failure != null && open && !failed.getAndSet(true)) {
                  reportTheRest(explain(failure));
                }
              });
    }

    private void reportTheRest(Throwable cause) {
      for (String name : List.copyOf(unreported)) {
        if (unreported.remove(name)) {
          listener.onBlockFetchFailure(name, cause);
        }
      }
    }

    /** Spark tries again after an {@link IOException}, and after nothing else. */
    private Throwable explain(Throwable failure) {
      Throwable cause =
          failure instanceof CompletionException
              ? Objects.requireNonNullElse(failure.getCause(), failure)
              : failure;
      if ((cause instanceof MessageRejectedException rejected
              && rejected.code() == Requests.REFUSED)
          || cause instanceof ExecutorDeadException) {
        return cause;
      }
      return new IOException("cannot fetch from executor " + executorId + ": " + cause, cause);
    }

    private boolean isWanted() {
      return open && !failed.get();
    }
  }
}
