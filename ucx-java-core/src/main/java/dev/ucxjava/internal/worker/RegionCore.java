package dev.ucxjava.internal.worker;

import dev.ucxjava.internal.lane.Mapping;
import dev.ucxjava.internal.remote.Exports;
import dev.ucxjava.internal.remote.RegionKey;
import dev.ucxjava.internal.remote.RegionMemory;
import dev.ucxjava.internal.worker.progress.CloseFutures;
import dev.ucxjava.internal.worker.progress.Driver;
import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.nio.channels.FileChannel;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/** A region that a worker offers to its peers. For any thread. */
public final class RegionCore {
  private final Driver driver;
  private final Exports exports;
  private final RegionMemory memory;
  private final CloseFutures closed;

  // Both are guarded by the worker's lock.
  private boolean keyTaken;
  private boolean closing;

  private RegionCore(WorkerCore worker, RegionMemory memory) {
    this.driver = worker.driver;
    this.exports = worker.parts.exports();
    this.memory = memory;
    this.closed = new CloseFutures(driver);
    try {
      driver.runLocked(
          () -> {
            worker.requireOpen();
            exports.add(memory, closed::settle);
          });
    } catch (IllegalStateException e) {
      memory.release();
      throw e;
    }
  }

  public static RegionCore allocate(WorkerCore worker, long size) {
    return new RegionCore(worker, RegionMemory.allocate(mappings(worker), size));
  }

  public static RegionCore register(WorkerCore worker, MemorySegment segment) {
    return new RegionCore(worker, RegionMemory.register(mappings(worker), segment));
  }

  public static RegionCore map(
      WorkerCore worker, FileChannel file, FileChannel.MapMode mode, long position, long size)
      throws IOException {
    return new RegionCore(worker, RegionMemory.map(mappings(worker), file, mode, position, size));
  }

  public MemorySegment segment() {
    return memory.segment();
  }

  public RegionKey takeKey() {
    return driver.locked(
        () -> {
          if (closing) {
            throw new IllegalStateException(this + " is closed");
          }
          keyTaken = true;
          return memory.key();
        });
  }

  public CompletableFuture<@Nullable Void> closeAsync(boolean keyMayBeInUse) {
    memory.endAccess();
    driver.runLocked(
        () -> {
          closing = true;
          keyTaken &= keyMayBeInUse;
          exports.close(memory, keyTaken);
        });
    return closed();
  }

  public CompletableFuture<@Nullable Void> closed() {
    return closed.future();
  }

  @Override
  public String toString() {
    return "Region[" + memory.key() + "]";
  }

  private static Mapping.Source mappings(WorkerCore worker) {
    worker.requireOpen();
    worker.context.requireRemoteMemory();
    return worker.parts.mappings();
  }
}
