package dev.ucxjava.internal.worker;

import dev.ucxjava.RegionClosedException;
import dev.ucxjava.UcxException;
import dev.ucxjava.internal.connection.Connection;
import dev.ucxjava.internal.memory.Block;
import dev.ucxjava.internal.memory.MemoryOwner;
import dev.ucxjava.internal.memory.Part;
import dev.ucxjava.internal.memory.Payloads;
import dev.ucxjava.internal.memory.RangeTable;
import dev.ucxjava.internal.remote.AtomicRequest;
import dev.ucxjava.internal.remote.ImportedRegion;
import dev.ucxjava.internal.remote.Imports;
import dev.ucxjava.internal.remote.RegionKey;
import dev.ucxjava.internal.remote.RegionOperation;
import dev.ucxjava.internal.transfer.SendForm;
import dev.ucxjava.internal.transfer.Transfers;
import dev.ucxjava.internal.worker.progress.CloseFutures;
import dev.ucxjava.internal.worker.progress.Driver;
import dev.ucxjava.internal.worker.progress.EventPromise;
import java.lang.foreign.MemorySegment;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import java.util.function.LongFunction;
import org.jspecify.annotations.Nullable;

/** A peer's region that an endpoint has access to. For any thread. */
public final class RemoteRegionCore {
  private final Driver driver;
  private final Payloads payloads;
  private final Transfers transfers;
  private final EndpointCore endpoint;
  private final Connection connection;
  private final ImportedRegion region;
  private final RegionKey key;
  private final CloseFutures closed;
  private volatile boolean closedHere;

  private RemoteRegionCore(
      EndpointCore endpoint, ImportedRegion region, RegionKey key, CloseFutures closed) {
    this.driver = endpoint.worker.driver;
    this.payloads = endpoint.worker.transfers.payloads();
    this.connection = endpoint.connection;
    this.transfers = endpoint.worker.transfers;
    this.endpoint = endpoint;
    this.region = region;
    this.key = key;
    this.closed = closed;
  }

  public static <T> CompletableFuture<T> attach(
      EndpointCore endpoint, RegionKey key, Function<RemoteRegionCore, T> result) {
    WorkerCore worker = endpoint.worker;
    Imports imports = worker.parts.imports();
    endpoint.connection.requireNotReleased();
    worker.context.requireRemoteMemory();
    imports.checkKey(key);
    EventPromise<T> promise = new EventPromise<>(worker.driver);
    CloseFutures closed = new CloseFutures(worker.driver);
    ImportedRegion.Events events =
        new ImportedRegion.Events() {
          @Override
          public void opened(ImportedRegion region) {
            promise.resolve(result.apply(new RemoteRegionCore(endpoint, region, key, closed)));
          }

          @Override
          public void ended(@Nullable UcxException failure) {
            if (failure != null) {
              promise.reject(failure);
            }
            closed.settle(failure);
          }
        };
    worker.driver.runLocked(
        () -> {
          ImportedRegion region = imports.attach(endpoint.connection, key, events);
          promise.onWithdrawn(() -> releaseHere(region));
        });
    return promise;
  }

  public long size() {
    return key.size();
  }

  public CompletableFuture<@Nullable Void> get(long offset, MemorySegment into) {
    long size = into.byteSize();
    check(offset, size, false);
    MemoryOwner memory = region.checked(payloads.forReceiving(into, 0, size));
    if (memory == null && size > Payloads.TINY) {
      memory = payloads.standIn(size);
    }
    driver.lock();
    try {
      return driver.futureOf(region.get(offset, into, memory));
    } finally {
      driver.unlock();
    }
  }

  public CompletableFuture<@Nullable Void> put(long offset, MemorySegment data) {
    long size = data.byteSize();
    check(offset, size, true);
    MemoryOwner memory = region.checked(payloads.forSending(data, 0, size));
    driver.lock();
    try {
      return driver.futureOf(region.put(offset, data, memory));
    } finally {
      driver.unlock();
    }
  }

  public CompletableFuture<@Nullable Void> get(RangeTable ranges, MemorySegment local) {
    long extent = check(ranges, local, false);
    MemoryOwner own = region.checked(payloads.forReceiving(local, 0, extent));
    MemoryOwner memory = own != null ? own : payloads.standIn(ranges.size());
    return driver.start(() -> region.get(ranges, local, memory));
  }

  public CompletableFuture<@Nullable Void> put(RangeTable ranges, MemorySegment local) {
    MemoryOwner memory = sourceOf(ranges, local);
    return driver.start(() -> region.put(ranges, local, memory));
  }

  public CompletableFuture<@Nullable Void> put(
      RangeTable ranges, MemorySegment local, long tag, MemorySegment note) {
    endpoint.checkTag(tag);
    Part message = Part.of(payloads, note, 0, note.byteSize());
    MemoryOwner memory;
    try {
      memory = sourceOf(ranges, local);
    } catch (RuntimeException e) {
      message.memory().release();
      throw e;
    }
    EventPromise<@Nullable Void> sent = new EventPromise<>(driver);
    driver.runLocked(
        () ->
            region.afterArrivalOf(
                region.put(ranges, local, memory),
                failure -> sendNote(failure, tag, message, sent)));
    return sent;
  }

  /** The result is made of the old value. */
  public <T> CompletableFuture<T> atomic(AtomicRequest request, LongFunction<T> result) {
    long offset = request.offset();
    check(offset, request.width(), true);
    if (key.onDevice()) {
      throw new UnsupportedOperationException(
          "there are no atomics on GPU memory, such as " + this);
    }
    if ((key.address() + offset) % request.width() != 0) {
      throw new IllegalArgumentException(
          "an atomic at offset "
              + offset
              + " of "
              + this
              + " is not aligned to "
              + request.width());
    }
    return new NumberFuture<>(driver, atomic -> ((RegionOperation) atomic).fetched(), result)
        .follow(() -> region.atomic(request));
  }

  public CompletableFuture<@Nullable Void> flush() {
    requireOpen();
    return driver.start(region::flush);
  }

  public void fence() {
    requireOpen();
    driver.runLocked(region::fence);
  }

  public CompletableFuture<@Nullable Void> closed() {
    return closed.future();
  }

  public CompletableFuture<@Nullable Void> closeAsync() {
    closedHere = true;
    driver.runLocked(() -> releaseHere(region));
    return closed();
  }

  @Override
  public String toString() {
    return "RemoteRegion[" + key + " of " + connection + "]";
  }

  private void check(long offset, long size, boolean writes) {
    requireOpen();
    Objects.checkFromIndexSize(offset, size, key.size());
    if (writes && key.readOnly()) {
      throw new UnsupportedOperationException("cannot write to " + this);
    }
  }

  /** Returns how much of the local segment the ranges reach over. */
  private long check(RangeTable ranges, MemorySegment local, boolean writes) {
    check(0, 0, writes);
    long extent = ranges.end(RangeTable.Column.LOCAL);
    requireWithin(ranges.end(RangeTable.Column.REMOTE), key.size(), "region");
    requireWithin(extent, local.byteSize(), "local segment");
    if (!ranges.isDisjoint(writes ? RangeTable.Column.REMOTE : RangeTable.Column.LOCAL)) {
      throw new IllegalArgumentException(
          writes
              ? "a put's ranges overlap in the region"
              : "a get's ranges overlap in the local segment");
    }
    return extent;
  }

  private static void requireWithin(long end, long size, String what) {
    if (end > size) {
      throw new IndexOutOfBoundsException(
          "a range ends at " + end + ", but the " + what + " has " + size + " bytes");
    }
  }

  private MemoryOwner sourceOf(RangeTable ranges, MemorySegment local) {
    MemoryOwner own = region.checked(payloads.pin(local, 0, check(ranges, local, true)));
    if (own != null) {
      return own;
    }
    Block copy = payloads.standIn(ranges.size());
    try {
      ranges.gather(local, copy.address());
    } catch (RuntimeException e) {
      copy.release();
      throw e;
    }
    return copy;
  }

  /** Called under the lock, with the failure of the put. */
  private void sendNote(
      @Nullable UcxException failure, long tag, Part note, EventPromise<@Nullable Void> sent) {
    if (failure != null) {
      transfers.operations().release(note.memory());
      sent.reject(failure);
      return;
    }
    transfers
        .sender()
        .part(connection, SendForm.TAGGED, tag, note, true)
        .attach(
            send ->
                Optional.ofNullable(send.failure())
                    .ifPresentOrElse(sent::reject, () -> sent.resolve(null)),
            0);
  }

  private void requireOpen() {
    connection.requireNotReleased();
    if (closedHere) {
      throw new IllegalStateException(this + " is closed");
    }
  }

  private static void releaseHere(ImportedRegion region) {
    region.release(new RegionClosedException("this side closed the remote region"));
  }
}
