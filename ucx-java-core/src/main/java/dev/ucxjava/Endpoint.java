package dev.ucxjava;

import dev.ucxjava.internal.engine.Connection;
import dev.ucxjava.internal.engine.NativeCall;
import dev.ucxjava.internal.engine.Receive;
import dev.ucxjava.internal.memory.MemoryOwner;
import dev.ucxjava.internal.memory.Payloads;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.SegmentAllocator;
import java.net.InetSocketAddress;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/**
 * A connection to one peer. All methods are for any thread, and follow the rules that {@link
 * Worker} gives for futures.
 *
 * <p>A segment that is sent must not change, and one that is received into must not be read, until
 * the operation's future has ended. A send that was cancelled or timed out may still read it, and a
 * receive that failed with its peer still write to it. Its arena or buffer may be closed at any
 * time. Any send may wait for its receive, so two sides that both send should post their receives
 * first.
 */
public final class Endpoint implements AutoCloseable {
  final Optional<Endpoint> asSender = Optional.of(this);

  private final WorkerCore core;
  private final Connection connection;
  private final ByteStream stream;
  private final Ending ending;

  Endpoint(WorkerCore core, Connection connection) {
    this.core = core;
    this.connection = connection;
    this.ending = new Ending(core);
    this.stream = new ByteStream(core, connection, this);
  }

  /**
   * Sends a tag message. The future ends when the segment may be used again, which does not say
   * that the peer has the message; an orderly {@link #close()} does. Messages with one tag arrive
   * in the order they were sent. If too many sends wait, it fails with a {@link
   * BackPressureException}.
   */
  public CompletableFuture<@Nullable Void> send(long tag, MemorySegment data) {
    return sendTagged(tag, data, false);
  }

  /** As {@link #send}, but the future ends only once a receive of the peer's has matched it. */
  public CompletableFuture<@Nullable Void> sendSync(long tag, MemorySegment data) {
    return sendTagged(tag, data, true);
  }

  /**
   * Receives the next message with that tag from this peer; on the plain wire, from any. A message
   * larger than the segment fails the future with a {@link MessageTruncatedException}.
   *
   * @throws IllegalArgumentException if the segment is read-only or of a confined arena
   */
  public CompletableFuture<Received> receive(long tag, MemorySegment into) {
    return core.receives.into(connection, checked(tag), Receive.EXACT, into);
  }

  /** As {@link #receive(long, MemorySegment)}, for the next message that the filter selects. */
  public CompletableFuture<Received> receive(TagFilter filter, MemorySegment into) {
    return core.receives.into(connection, checked(filter.tag()), core.maskOf(filter), into);
  }

  /** Receives a message of any size into a pooled buffer, which the caller closes. */
  public CompletableFuture<Buffer> receive(long tag) {
    return core.receives.pooled(connection, checked(tag));
  }

  /**
   * Receives a message of any size into memory from the allocator, which is called like a
   * continuation. If it throws, the future fails with that and the message stays queued.
   */
  public CompletableFuture<MemorySegment> receive(long tag, SegmentAllocator allocator) {
    return core.receives.allocated(connection, checked(tag), allocator);
  }

  /** Describes the message that a receive with that filter would get now, and leaves it queued. */
  public Optional<Received> probe(TagFilter filter) {
    return core.receives.probe(connection, checked(filter.tag()), core.maskOf(filter));
  }

  /** Takes the next message that the filter selects, without fetching its bytes. */
  public CompletableFuture<TagMessage> claim(TagFilter filter) {
    return core.receives.claim(connection, checked(filter.tag()), core.maskOf(filter));
  }

  /**
   * Sends an active message to the peer's handler for that id. The header is copied at the call;
   * the future ends when the body may be used again. Pass {@link MemorySegment#NULL} for an empty
   * part.
   *
   * @throws IllegalArgumentException if the header is over {@link Worker#maxHeaderSize()}
   */
  public CompletableFuture<@Nullable Void> sendMessage(
      int id, MemorySegment header, MemorySegment body) {
    return sendMessage(id, header, body, Delivery.AUTOMATIC);
  }

  /** As {@link #sendMessage(int, MemorySegment, MemorySegment)}, in the given way. */
  public CompletableFuture<@Nullable Void> sendMessage(
      int id, MemorySegment header, MemorySegment body, Delivery delivery) {
    if (Objects.requireNonNull(delivery, "delivery") == Delivery.CONFIRMED) {
      return request(new ReceiveFuture.Bare(core.receives), id, true, header, body, null);
    }
    connection.requireNotReleased();
    core.limits.checkMessage(id, header);
    long size = body.byteSize();
    MemoryOwner memory = core.payloads.forSending(body, 0, size);
    core.driver.lock();
    try {
      return core.futureOf(
          core.engine.sender.message(connection, id, delivery, header, body, 0, size, memory));
    } finally {
      core.driver.unlock();
    }
  }

  /**
   * Sends an active message, and gives the handler's {@linkplain ActiveMessage#reply reply} in a
   * pooled buffer that the caller closes. If the handler rejects the message, fails or does not
   * reply, the future fails with a {@link MessageRejectedException}.
   *
   * @throws UnsupportedOperationException on the plain wire
   */
  public CompletableFuture<Buffer> request(int id, MemorySegment header, MemorySegment body) {
    return request(new ReceiveFuture.Pooled(core.receives), id, false, header, body, null);
  }

  /**
   * As {@link #request(int, MemorySegment, MemorySegment)}, with the reply in the given segment.
   */
  public CompletableFuture<Received> request(
      int id, MemorySegment header, MemorySegment body, MemorySegment into) {
    Objects.requireNonNull(into, "into");
    return request(new ReceiveFuture.Described(core.receives), id, false, header, body, into);
  }

  /** As {@link #request(int, MemorySegment, MemorySegment)}, with the reply in allocated memory. */
  public CompletableFuture<MemorySegment> request(
      int id, MemorySegment header, MemorySegment body, SegmentAllocator allocator) {
    Payloads.requireUsable(allocator);
    return request(new AllocatingFuture(core.receives, allocator), id, false, header, body, null);
  }

  /**
   * Ends when every send whose future has ended has left this process, so that it no longer depends
   * on this worker. It is for a plain-wire peer; on the managed wire {@link #close()} confirms
   * more.
   */
  public CompletableFuture<@Nullable Void> flush() {
    connection.requireNotReleased();
    return core.locked(() -> core.futureOf(NativeCall.flush(core.engine, connection)));
  }

  /** The connection's byte stream, which is independent of its messages. */
  public ByteStream stream() {
    return stream;
  }

  /** Sends and receives messages that lie in several segments. */
  public ScatterGather scatterGather() {
    return new ScatterGather(core, connection);
  }

  /** Sends and receives lists of frames. */
  public Frames frames() {
    return new Frames(core, connection);
  }

  /**
   * Gains access to a region of this peer's worker. On the managed wire the owner is asked, and the
   * future fails with a {@link RegionClosedException} if the key is stale or another worker's.
   *
   * @throws UnsupportedOperationException without {@link Context.Builder#remoteMemory}
   */
  public CompletableFuture<RemoteRegion> attach(RemoteKey key) {
    return RemoteRegion.attach(core, connection, key.key);
  }

  /** The transports that UCX chose for data, the one for small messages first. */
  public List<Transport> transports() {
    return core.locked(connection::transports);
  }

  /**
   * How a recent send of 256 KiB or more from GPU memory went, and why if it took the slow way.
   * Empty until one has completed. The first slow one is also logged.
   */
  public Optional<DeviceRoute> deviceRoute() {
    return core.locked(connection::deviceRoute);
  }

  /** Whether a send could still go out: neither side has closed or been lost. */
  public boolean isOpen() {
    return core.locked(connection::takesSends);
  }

  /** The worker that it belongs to. */
  public Worker worker() {
    return core.worker;
  }

  /** This side's socket address, if the connection was made through a listener. */
  public Optional<InetSocketAddress> localAddress() {
    return Optional.ofNullable(core.<@Nullable InetSocketAddress>locked(connection::localAddress));
  }

  /** The peer's socket address, if the connection was made through a listener. */
  public Optional<InetSocketAddress> remoteAddress() {
    return Optional.ofNullable(connection.remoteAddress());
  }

  /** The counters of this connection, as they are now. */
  public Traffic traffic() {
    return core.locked(connection::traffic);
  }

  /**
   * Ends when the connection has: normally after an orderly close by either side, and otherwise
   * with the reason. Messages that the peer sent before it closed can still be received. Each call
   * makes a future that is kept until then; to poll, use {@link #isOpen()}.
   */
  public CompletableFuture<@Nullable Void> closed() {
    return ending.future();
  }

  /**
   * Starts an orderly close, and returns {@link #closed()}. Pending sends may finish; on the
   * managed wire, success means that the peer's worker holds every message whose send completed,
   * unless the peer has closed too. After the close timeout the connection is cut. Messages from
   * the peer that nobody has taken are dropped.
   */
  public CompletableFuture<@Nullable Void> closeAsync() {
    core.runLocked(() -> core.engine.closer.close(connection));
    return closed();
  }

  /**
   * As {@link #closeAsync()}, and waits. It does not throw; {@link #closed()} tells how it went.
   */
  @Override
  public void close() {
    Ending.awaitQuietly(closeAsync());
  }

  /** Cuts the connection now. What is pending fails, and what was sent may be lost. */
  public void abort() {
    core.runLocked(() -> core.engine.closer.abort(connection));
  }

  @Override
  public String toString() {
    return "Endpoint[" + connection + "]";
  }

  boolean isReleased() {
    return connection.isReleased();
  }

  /** Called under the lock. */
  void ended() {
    ending.settle(connection.failure());
  }

  private CompletableFuture<@Nullable Void> sendTagged(
      long tag, MemorySegment data, boolean synchronous) {
    checked(tag);
    long size = data.byteSize();
    MemoryOwner memory = core.payloads.forSending(data, 0, size);
    CompletableFuture<@Nullable Void> sent;
    core.driver.lock();
    try {
      sent =
          core.futureOf(
              core.engine.sender.tagged(connection, tag, synchronous, data, 0, size, memory));
    } finally {
      core.driver.unlock();
    }
    if (connection.isBatching()) {
      core.driver.passedWithoutWaiting();
    }
    return sent;
  }

  private <T extends @Nullable Object> CompletableFuture<T> request(
      ReceiveFuture<T> future,
      int id,
      boolean confirmed,
      MemorySegment header,
      MemorySegment body,
      @Nullable MemorySegment into) {
    connection.requireNotReleased();
    core.limits.requireManaged(confirmed ? "Delivery.CONFIRMED" : "request");
    core.limits.checkMessage(id, header);
    return core.receives.request(future, connection, id, confirmed, header, body, into);
  }

  private long checked(long tag) {
    connection.requireNotReleased();
    core.limits.checkTag(tag);
    return tag;
  }
}
