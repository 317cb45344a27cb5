package dev.ucxjava;

import dev.ucxjava.internal.worker.StreamCore;
import java.lang.foreign.MemorySegment;
import java.nio.channels.ByteChannel;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/**
 * An endpoint's ordered bytes in both directions, without message boundaries. All methods are for
 * any thread, and follow the rules that {@link Endpoint} gives for segments and futures.
 *
 * <p>Receives are served in the order of their calls. One that fails or is cancelled takes nothing
 * from the stream. Bytes that have arrived stay readable after the peer has gone.
 */
public final class ByteStream {
  private final StreamCore core;

  ByteStream(StreamCore core) {
    this.core = core;
  }

  /**
   * Appends the bytes, with no other send's between them. The future ends when the segment may be
   * used again. A send that fails with a {@link BackPressureException} has added nothing, so a
   * caller that does not wait for each send must check for that before it makes the next.
   *
   * @throws IllegalStateException after {@link #shutdownOutput()}
   */
  public CompletableFuture<@Nullable Void> send(MemorySegment data) {
    return core.send(data);
  }

  /** As {@link #send(MemorySegment)}, for the bytes of all the segments. */
  public CompletableFuture<@Nullable Void> send(List<MemorySegment> segments) {
    return core.send(segments);
  }

  /**
   * Receives at least one byte, and gives their number, or -1 at the end of the stream. That comes
   * with the peer's {@link #shutdownOutput()} or orderly close. The plain wire has no such end: the
   * peer's close fails the future with a {@link PeerFailedException}, as its death does.
   *
   * @throws IllegalArgumentException if the segment is read-only or of a confined arena
   */
  public CompletableFuture<Long> receive(MemorySegment into) {
    return core.receive(into);
  }

  /**
   * As {@link #receive}, but fills the segment. If the stream ends first, the future fails with an
   * {@link EndOfStreamException}.
   */
  public CompletableFuture<@Nullable Void> receiveAll(MemorySegment into) {
    return core.receiveAll(into);
  }

  /**
   * Ends the stream towards the peer, after all earlier sends. The other direction, and the
   * endpoint's messages, go on. Calling it again does nothing more.
   *
   * @throws UnsupportedOperationException on the plain wire
   */
  public CompletableFuture<@Nullable Void> shutdownOutput() {
    return core.shutdownOutput();
  }

  /**
   * A blocking channel over this stream. As with a socket's, closing it closes the endpoint, and
   * interrupting a thread that waits in it aborts the endpoint. Failures are {@code IOException}s
   * whose cause is the {@link UcxException}.
   */
  public ByteChannel asChannel() {
    return core.asChannel();
  }

  @Override
  public String toString() {
    return "ByteStream[" + core + "]";
  }
}
