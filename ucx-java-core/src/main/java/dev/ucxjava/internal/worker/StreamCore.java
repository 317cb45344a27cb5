package dev.ucxjava.internal.worker;

import dev.ucxjava.internal.connection.Connection;
import dev.ucxjava.internal.memory.MemoryOwner;
import dev.ucxjava.internal.memory.Part;
import dev.ucxjava.internal.memory.PoolFullException;
import dev.ucxjava.internal.stream.StreamRead;
import dev.ucxjava.internal.stream.Streams;
import dev.ucxjava.internal.transfer.Transfers;
import dev.ucxjava.internal.worker.progress.Driver;
import java.lang.foreign.MemorySegment;
import java.nio.channels.ByteChannel;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.LongFunction;
import org.jspecify.annotations.Nullable;

/** An endpoint's byte stream. For any thread. */
public final class StreamCore {
  private final EndpointCore endpoint;
  private final Connection connection;
  private final Driver driver;
  private final Transfers transfers;
  private final Streams streams;

  /** The send of the stream's end, once it has been asked for. Guarded by the worker's lock. */
  private @Nullable CompletableFuture<@Nullable Void> end;

  public StreamCore(EndpointCore endpoint) {
    this.endpoint = endpoint;
    this.connection = endpoint.connection;
    this.driver = endpoint.worker.driver;
    this.transfers = endpoint.worker.transfers;
    this.streams = endpoint.worker.parts.streams();
  }

  public CompletableFuture<@Nullable Void> send(MemorySegment data) {
    long size = data.byteSize();
    if (size == 0 || size > streams.largestPiece(connection)) {
      return send(List.of(data));
    }
    connection.requireNotReleased();
    MemoryOwner memory;
    try {
      memory = transfers.payloads().forSending(data, 0, size);
    } catch (PoolFullException e) {
      return EndpointCore.refused(e);
    }
    driver.lock();
    try {
      if (end != null && memory != null) {
        transfers.operations().release(memory);
      }
      requireOutput();
      return driver.futureOf(streams.send(connection, data, memory));
    } finally {
      driver.unlock();
    }
  }

  public CompletableFuture<@Nullable Void> send(List<MemorySegment> segments) {
    connection.requireNotReleased();
    return EndpointCore.copying(
        () ->
            sendPieces(Part.of(transfers.payloads(), segments, streams.largestPiece(connection))));
  }

  private CompletableFuture<@Nullable Void> sendPieces(List<Part> pieces) {
    return driver.locked(
        () -> {
          if (end != null) {
            pieces.forEach(piece -> transfers.operations().release(piece.memory()));
          }
          requireOutput();
          return pieces.isEmpty()
              ? driver.done()
              : driver.futureOf(streams.send(connection, pieces));
        });
  }

  public CompletableFuture<Long> receive(MemorySegment into) {
    return read(into, false, size -> size);
  }

  public CompletableFuture<@Nullable Void> receiveAll(MemorySegment into) {
    return this.<@Nullable Void>read(into, true, _ -> null);
  }

  public CompletableFuture<@Nullable Void> shutdownOutput() {
    connection.requireNotReleased();
    transfers.dialect().requireControl("shutdownOutput");
    CompletableFuture<@Nullable Void> sent =
        driver.locked(
            () -> {
              if (end == null) {
                end = driver.futureOf(streams.sendEnd(connection));
              }
              return end;
            });
    // A copy, as a timeout on the original would withdraw the end and leave the peer waiting.
    return sent.copy();
  }

  public ByteChannel asChannel() {
    return new StreamChannel(this, endpoint, transfers.dialect().hasControl());
  }

  @Override
  public String toString() {
    return connection.toString();
  }

  private <T extends @Nullable Object> CompletableFuture<T> read(
      MemorySegment into, boolean all, LongFunction<T> result) {
    connection.requireNotReleased();
    MemoryOwner memory = transfers.payloads().forReceiving(into, 0, into.byteSize());
    NumberFuture<T> future =
        new NumberFuture<>(driver, read -> ((StreamRead) read).bytesRead(), result);
    boolean over;
    driver.lock();
    try {
      over = future.track(streams.receive(connection, into, memory, all));
    } finally {
      driver.unlock();
    }
    return future.deliverIf(over);
  }

  private void requireOutput() {
    if (end != null) {
      throw new IllegalStateException("the stream to " + connection + " has been shut down");
    }
  }
}
