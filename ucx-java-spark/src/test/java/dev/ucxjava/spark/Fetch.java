package dev.ucxjava.spark;

import dev.ucxjava.testing.Bytes;
import dev.ucxjava.testing.Waits;
import java.io.IOException;
import java.io.InputStream;
import java.lang.foreign.MemorySegment;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import org.apache.spark.network.buffer.ManagedBuffer;
import org.apache.spark.network.shuffle.BlockFetchingListener;
import org.apache.spark.network.shuffle.DownloadFileManager;

/** A task that fetches blocks from the executor {@link #SERVER}, and retains them as Spark does. */
final class Fetch implements BlockFetchingListener, AutoCloseable {
  static final String SERVER = "server";

  private final Map<String, CompletableFuture<ManagedBuffer>> blocks = new HashMap<>();
  private final TaskFetcher fetcher;

  Fetch(Node client, String... names) {
    this(client, null, List.of(names));
  }

  Fetch(Node client, DownloadFileManager files, List<String> names) {
    names.forEach(name -> blocks.put(name, new CompletableFuture<>()));
    fetcher = client.transport.newFetcher(null);
    fetcher.fetchBlocks("unused", 0, SERVER, names.toArray(String[]::new), this, files);
  }

  ManagedBuffer block(String name) {
    return Waits.await(blocks.get(name));
  }

  Throwable failure(String name) {
    return Waits.failureOf(blocks.get(name));
  }

  boolean hasEnded(String name) {
    return blocks.get(name).isDone();
  }

  /** Checks a block that {@link Node#write} made, and releases it. */
  void check(String name, int size) throws IOException {
    try (InputStream in = block(name).createInputStream()) {
      Bytes.check(MemorySegment.ofArray(in.readAllBytes()), size, size);
    }
    block(name).release();
  }

  @Override
  public void onBlockFetchSuccess(String name, ManagedBuffer block) {
    blocks.get(name).complete(block.retain());
  }

  @Override
  public void onBlockFetchFailure(String name, Throwable failure) {
    blocks.get(name).completeExceptionally(failure);
  }

  @Override
  public void close() {
    fetcher.close();
  }
}
