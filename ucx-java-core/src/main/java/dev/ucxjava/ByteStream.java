package dev.ucxjava;

import dev.ucxjava.internal.engine.Connection;
import dev.ucxjava.internal.engine.Operation;
import dev.ucxjava.internal.engine.StreamRead;
import dev.ucxjava.internal.engine.Streams;
import dev.ucxjava.internal.memory.MemoryOwner;
import dev.ucxjava.internal.memory.Part;
import dev.ucxjava.internal.progress.OperationPromise;
import java.lang.foreign.MemorySegment;
import java.nio.channels.ByteChannel;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.LongFunction;
import org.jspecify.annotations.Nullable;

/**
 * An endpoint's ordered bytes in both directions, without message boundaries. All methods are for
 * any thread, and follow the rules that {@link Endpoint} gives for segments and futures.
 *
 * <p>Receives are served in the order of their calls. One that fails or is cancelled takes nothing
 * from the stream. Bytes that have arrived stay readable after the peer has gone.
 */
public final class ByteStream {
  private final WorkerCore core;
  private final Connection connection;
  private final Endpoint endpoint;
  private final Streams streams;

  /** The send of the stream's end, once it has been asked for. Guarded by the worker's lock. */
  private @Nullable CompletableFuture<@Nullable Void> end;

  ByteStream(WorkerCore core, Connection connection, Endpoint endpoint) {
    this.core = core;
    this.connection = connection;
    this.endpoint = endpoint;
    this.streams = core.engine.streams;
  }

  /**
   * Appends the bytes, with no other send's between them. The future ends when the segment may be
   * used again. A send that fails with a {@link BackPressureException} has added nothing, so a
   * caller that does not wait for each send must check for that before it makes the next.
   *
   * @throws IllegalStateException after {@link #shutdownOutput()}
   */
  public CompletableFuture<@Nullable Void> send(MemorySegment data) {
    long size = data.byteSize();
    if (size == 0 || size > streams.largestPiece(connection)) {
      return send(List.of(data));
    }
    connection.requireNotReleased();
    MemoryOwner memory = core.payloads.forSending(data, 0, size);
    core.driver.lock();
    try {
      if (end != null && memory != null) {
        memory.release(core);
      }
      requireOutput();
      return core.futureOf(streams.send(connection, data, memory));
    } finally {
      core.driver.unlock();
    }
  }

  /** As {@link #send(MemorySegment)}, for the bytes of all the segments. */
  public CompletableFuture<@Nullable Void> send(List<MemorySegment> segments) {
    connection.requireNotReleased();
    List<Part> pieces = Part.of(core.payloads, segments, streams.largestPiece(connection));
    return core.locked(
        () -> {
          if (end != null) {
            pieces.forEach(piece -> piece.memory().release(core));
          }
          requireOutput();
          return pieces.isEmpty()
              ? core.driver.done()
              : core.futureOf(streams.send(connection, pieces));
        });
  }

  /**
   * Receives at least one byte, and gives their number, or -1 at the end of the stream. That comes
   * with the peer's {@link #shutdownOutput()} or orderly close. The plain wire has no such end: the
   * peer's close fails the future with a {@link PeerFailedException}, as its death does.
   *
   * @throws IllegalArgumentException if the segment is read-only or of a confined arena
   */
  public CompletableFuture<Long> receive(MemorySegment into) {
    return read(into, false, size -> size);
  }

  /**
   * As {@link #receive}, but fills the segment. If the stream ends first, the future fails with an
   * {@link EndOfStreamException}.
   */
  public CompletableFuture<@Nullable Void> receiveAll(MemorySegment into) {
    return this.<@Nullable Void>read(into, true, _ -> null);
  }

  /**
   * Ends the stream towards the peer, after all earlier sends. The other direction, and the
   * endpoint's messages, go on. Calling it again does nothing more.
   *
   * @throws UnsupportedOperationException on the plain wire
   */
  public CompletableFuture<@Nullable Void> shutdownOutput() {
    connection.requireNotReleased();
    core.limits.requireManaged("shutdownOutput");
    CompletableFuture<@Nullable Void> sent =
        core.locked(
            () -> {
              if (end == null) {
                end = core.futureOf(streams.sendEnd(connection));
              }
              return end;
            });
    // A copy, as a timeout on the original would withdraw the end and leave the peer waiting.
    return sent.copy();
  }

  /**
   * A blocking channel over this stream. As with a socket's, closing it closes the endpoint, and
   * interrupting a thread that waits in it aborts the endpoint. Failures are {@code IOException}s
   * whose cause is the {@link UcxException}.
   */
  public ByteChannel asChannel() {
    return new StreamChannel(this, endpoint, core.limits.isManaged());
  }

  @Override
  public String toString() {
    return "ByteStream[" + connection + "]";
  }

  private <T extends @Nullable Object> CompletableFuture<T> read(
      MemorySegment into, boolean all, LongFunction<T> result) {
    connection.requireNotReleased();
    MemoryOwner memory = core.payloads.forReceiving(into, 0, into.byteSize());
    ReadFuture<T> future = new ReadFuture<>(core, result);
    boolean over;
    core.driver.lock();
    try {
      over = future.track(streams.receive(connection, into, memory, all));
    } finally {
      core.driver.unlock();
    }
    if (over) {
      future.deliver();
    }
    return future;
  }

  private void requireOutput() {
    if (end != null) {
      throw new IllegalStateException("the stream to " + connection + " has been shut down");
    }
  }

  private static final class ReadFuture<T extends @Nullable Object> extends OperationPromise<T> {
    private final LongFunction<T> result;
    private long size;

    ReadFuture(WorkerCore core, LongFunction<T> result) {
      super(core.driver);
      this.result = result;
    }

    @Override
    protected void capture(Operation succeeded) {
      size = ((StreamRead) succeeded).size();
    }

    @Override
    protected void deliverCaptured() {
      succeed(result.apply(size));
    }
  }
}
