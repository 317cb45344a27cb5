package dev.ucxjava.ucxx;

import dev.ucxjava.ActiveMessage;
import dev.ucxjava.BackPressureException;
import dev.ucxjava.Buffer;
import dev.ucxjava.CloseTimeoutException;
import dev.ucxjava.Context;
import dev.ucxjava.Endpoint;
import dev.ucxjava.Frame;
import dev.ucxjava.FrameAllocator;
import dev.ucxjava.PeerFailedException;
import dev.ucxjava.Received;
import dev.ucxjava.TagFilter;
import dev.ucxjava.TagMessage;
import dev.ucxjava.Worker;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.SegmentAllocator;
import java.time.Duration;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * A connection to a Python peer, with the calls of its {@code Endpoint}. Each send must meet the
 * receive of the same name. All methods are for any thread, and follow the rules that {@link
 * Endpoint} gives for segments and futures; segments may be a GPU's, if they come from
 * ucx-java-cuda.
 *
 * <p>The calls on one tag are served in order, and never mix their messages. Once unfinished sends
 * hold 128 MiB of host memory, the next fails whole with a {@link BackPressureException}. If a send
 * throws after part of it has gone, the connection is aborted.
 */
public final class PythonEndpoint implements AutoCloseable {
  private final Context context;
  private final Endpoint endpoint;
  private final Dialect dialect;
  private final Duration timeout;
  private final Handshake.Announcement own = Handshake.Announcement.random();
  private final Ending ending;
  private final Outbox outbox;
  private final TagInbox tagged;
  private final Sequences sequences;
  private final MessageInbox messages;
  private final CompletableFuture<@Nullable Void> released = new CompletableFuture<>();
  private final AtomicBoolean closing = new AtomicBoolean();
  private volatile Handshake.@Nullable Announcement peers;

  PythonEndpoint(Context context, Endpoint endpoint, Dialect dialect, Duration timeout) {
    this.context = context;
    this.endpoint = endpoint;
    this.dialect = dialect;
    this.timeout = timeout;
    ending = new Ending(endpoint, dialect, own.control());
    outbox = new Outbox(endpoint, dialect);
    tagged = new TagInbox(endpoint, ending);
    sequences = new Sequences(tagged);
    messages = new MessageInbox(endpoint, ending);
    Futures.onEnd(
        ending.ended(),
        failure ->
            messages.endAfterLastMessage(
                failure == null ? ending.closedInOrder() : failure, timeout));
  }

  /** Python's {@code send}. Its {@code recv} needs a buffer of exactly this size. */
  public CompletableFuture<@Nullable Void> send(PythonTag tag, MemorySegment data) {
    return sendTagged(tag, List.of(data));
  }

  /** Python's {@code recv}; as {@link Endpoint#receive(long, MemorySegment)}. */
  public CompletableFuture<Received> receive(PythonTag tag, MemorySegment into) {
    Objects.requireNonNull(into, "into");
    long incoming = incoming(tag);
    return counted(tag, 1, tagged.receiveOne(incoming, () -> endpoint.receive(incoming, into)));
  }

  /** Python's {@code recv}, for any size, into a pooled buffer that the caller closes. */
  public CompletableFuture<Buffer> receive(PythonTag tag) {
    long incoming = incoming(tag);
    return counted(tag, 1, tagged.receiveOne(incoming, () -> endpoint.receive(incoming)));
  }

  /** Python's {@code recv}, for any size. If the allocator throws, the message is dropped. */
  public CompletableFuture<MemorySegment> receive(PythonTag tag, SegmentAllocator allocator) {
    FrameAllocator usable = FrameAllocator.of(allocator, allocator);
    return counted(
        tag,
        1,
        tagged.receiveSeveral(
            incoming(tag),
            CompletableFuture::completedFuture,
            message -> {
              try (message) {
                return message.receive(
                    Sequences.allocatorFor(new Frame(message.size(), false), usable));
              }
            }));
  }

  /** Python's {@code send_obj}: the size, and then the bytes as they are. */
  public CompletableFuture<@Nullable Void> sendObject(PythonTag tag, MemorySegment data) {
    return sendTagged(tag, List.of(MemorySegment.ofArray(new long[] {data.byteSize()}), data));
  }

  /** Python's {@code recv_obj}, into a pooled buffer that the caller closes. */
  public CompletableFuture<Buffer> receiveObject(PythonTag tag) {
    return counted(
        tag, 2, sequences.receiveObject(incoming(tag), part -> part.message().receive()));
  }

  /** Python's {@code recv_obj}. If the allocator throws, the object is dropped. */
  public CompletableFuture<MemorySegment> receiveObject(PythonTag tag, SegmentAllocator allocator) {
    FrameAllocator usable = FrameAllocator.of(allocator, allocator);
    return counted(tag, 2, sequences.receiveObject(incoming(tag), part -> part.fetch(usable)));
  }

  /**
   * UCXX's {@code send_multi}. Host and device frames may be mixed, and the peer allocates alike.
   *
   * @throws IllegalArgumentException for an empty list, of which the peer would never hear
   * @throws UnsupportedOperationException for UCX-Py
   */
  public CompletableFuture<@Nullable Void> sendMulti(PythonTag tag, List<MemorySegment> frames) {
    requireUcxx("send_multi");
    List<MemorySegment> fixed = List.copyOf(frames);
    if (fixed.isEmpty()) {
      throw new IllegalArgumentException("send_multi cannot carry an empty list");
    }
    return sendTagged(tag, Stream.concat(Headers.ofMulti(fixed).stream(), fixed.stream()).toList());
  }

  /**
   * UCXX's {@code recv_multi}, into pooled host buffers that the caller closes. If the pool has no
   * room for them all, the list is dropped.
   *
   * @throws UnsupportedOperationException for UCX-Py
   */
  public CompletableFuture<List<Buffer>> receiveMulti(PythonTag tag) {
    requireUcxx("recv_multi");
    return sequences.receiveMulti(incoming(tag), part -> part.fetchPooled(context), Buffer::close);
  }

  /**
   * UCXX's {@code recv_multi}. If the allocator throws, the list is dropped.
   *
   * @throws UnsupportedOperationException for UCX-Py
   */
  public CompletableFuture<List<MemorySegment>> receiveMulti(
      PythonTag tag, FrameAllocator allocator) {
    requireUcxx("recv_multi");
    Objects.requireNonNull(allocator, "allocator");
    return sequences.receiveMulti(incoming(tag), part -> part.fetch(allocator), _ -> {});
  }

  /** Python's {@code am_send}, which tells the peer whether the body is a GPU's. */
  public CompletableFuture<@Nullable Void> sendMessage(MemorySegment body) {
    requireOpen();
    return explained(() -> outbox.sendMessage(body));
  }

  /**
   * Python's {@code am_recv}, into a pooled buffer that the caller closes. The sender of a large
   * message waits for this call.
   */
  public CompletableFuture<Buffer> receiveMessage() {
    requireOpen();
    return counted(PythonTag.NONE, 1, messages.receive(ActiveMessage::receive));
  }

  /** As {@link #receiveMessage()}. If the allocator throws, the message is dropped. */
  public CompletableFuture<MemorySegment> receiveMessage(FrameAllocator allocator) {
    Objects.requireNonNull(allocator, "allocator");
    requireOpen();
    return counted(
        PythonTag.NONE,
        1,
        messages.receive(
            message ->
                message.receive(Sequences.allocatorFor(Headers.frameOf(message), allocator))));
  }

  /** The connection underneath, for its addresses, transports and counters. Send nothing on it. */
  public Endpoint endpoint() {
    return endpoint;
  }

  /**
   * Ends when the connection has: normally after an orderly close, and otherwise with the reason. A
   * UCXX peer's close cannot be told from its death, and so gives a {@link PeerFailedException}.
   * Either way, what has arrived can still be received, and this side must still be closed.
   */
  public CompletableFuture<@Nullable Void> closed() {
    return ending.ended().copy();
  }

  /**
   * Starts an orderly close, and returns {@link #closed()}. It waits until the peer has received
   * all that was sent: UCXX acknowledges each tag message, and UCX-Py is told their number and
   * hangs up. After the timeout the connection is cut, with a {@link CloseTimeoutException}.
   */
  public CompletableFuture<@Nullable Void> closeAsync() {
    if (closing.compareAndSet(false, true)) {
      Handshake.Announcement known = peers;
      if (known == null) {
        endpoint.abort();
      } else {
        ending.close(outbox.close(), known.control(), timeout);
      }
      messages.dropAll();
      Futures.onEnd(ending.ended(), _ -> release());
    }
    return released.thenCompose(_ -> ending.ended());
  }

  /**
   * As {@link #closeAsync()}, and waits. It does not throw; {@link #closed()} tells how it went.
   */
  @Override
  public void close() {
    Futures.awaitQuietly(closeAsync());
  }

  /** Cuts the connection now. What is pending fails, and what was sent may be lost. */
  public void abort() {
    endpoint.abort();
    var _ = closeAsync();
  }

  @Override
  public String toString() {
    return "PythonEndpoint[" + dialect + " at " + Handshake.peerOf(endpoint) + "]";
  }

  CompletableFuture<PythonEndpoint> shakeHands(boolean listening) {
    return new Handshake(endpoint, dialect, listening, timeout)
        .exchange(own)
        .thenApply(
            announced -> {
              peers = announced;
              return this;
            });
  }

  MessageInbox messages() {
    return messages;
  }

  /** Ends when this side has closed, and holds nothing more. */
  CompletableFuture<@Nullable Void> released() {
    return released;
  }

  private CompletableFuture<@Nullable Void> sendTagged(PythonTag tag, List<MemorySegment> parts) {
    requireOpen();
    long outgoing = tag.onWire(Objects.requireNonNull(peers).messages());
    return explained(() -> outbox.sendTagged(outgoing, parts));
  }

  private CompletableFuture<@Nullable Void> explained(
      Supplier<CompletableFuture<@Nullable Void>> send) {
    return ending.unlessHungUp(send).exceptionallyCompose(ending::explain);
  }

  /** Counts towards UCX-Py's goodbye. A message with a forced tag may be another peer's. */
  private <T> CompletableFuture<T> counted(PythonTag tag, int messageCount, Receipt<T> receipt) {
    return tag.isForced() ? receipt : receipt.onReceived(() -> ending.countTaken(messageCount));
  }

  private long incoming(PythonTag tag) {
    requireOpen();
    return tag.onWire(own.messages());
  }

  /** A tag message has no sender in UCX, so the worker would keep those that nobody took. */
  private void release() {
    try {
      endpoint.abort();
      TagFilter untagged = TagFilter.of(own.messages());
      Worker worker = endpoint.worker();
      while (worker.probe(untagged).isPresent()) {
        var _ = worker.claim(untagged).thenAccept(TagMessage::close);
      }
    } catch (IllegalStateException _) {
      // The worker is closed, and has dropped everything.
    } finally {
      released.complete(null);
    }
  }

  private void requireOpen() {
    if (closing.get()) {
      throw new IllegalStateException(this + " is closed");
    }
  }

  private void requireUcxx(String call) {
    if (dialect != Dialect.UCXX) {
      throw new UnsupportedOperationException(dialect + " has no " + call + "; only UCXX does");
    }
  }
}
