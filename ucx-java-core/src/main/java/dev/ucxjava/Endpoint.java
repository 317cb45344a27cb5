package dev.ucxjava;

import dev.ucxjava.internal.transfer.ReceiveOperation;
import dev.ucxjava.internal.worker.EndpointCore;
import dev.ucxjava.internal.worker.Inbox;
import dev.ucxjava.internal.worker.RemoteRegionCore;
import dev.ucxjava.internal.worker.StreamCore;
import dev.ucxjava.internal.worker.progress.CloseFutures;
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
  final EndpointCore core;
  private final Optional<Endpoint> asSender = Optional.of(this);
  private final Worker worker;

  private final Inbox inbox;
  private final ByteStream stream;

  Endpoint(Worker worker, EndpointCore core) {
    this.worker = worker;
    this.core = core;
    this.inbox = core.inbox();
    this.stream = new ByteStream(new StreamCore(core));
  }

  static Optional<Endpoint> of(@Nullable EndpointCore core) {
    return core == null ? Optional.empty() : core.front(Endpoint.class).asSender;
  }

  /**
   * Sends a tag message. The future ends when the segment may be used again, which does not say
   * that the peer has the message; an orderly {@link #close()} does. Messages with one tag arrive
   * in the order they were sent. If too many sends wait, it fails with a {@link
   * BackPressureException}.
   */
  public CompletableFuture<@Nullable Void> send(long tag, MemorySegment data) {
    return core.send(tag, data, false);
  }

  /**
   * Sends a buffer's bytes as a tag message, and closes the buffer. If the peer is on this host,
   * its {@link #receive(long)} gets the same pages, with no copy; they are then its own to read and
   * write, and outlive this process. A buffer that is small, retained, borrowed or still in use by
   * an operation is copied, as is any on another lane.
   *
   * <p>The buffer's segment must not be used again.
   */
  public CompletableFuture<@Nullable Void> handOver(long tag, Buffer buffer) {
    core.checkTag(tag);
    MemorySegment data = buffer.segment();
    return core.handOver(tag, data, buffer.surrender());
  }

  /** As {@link #send}, but the future ends only once a receive of the peer's has matched it. */
  public CompletableFuture<@Nullable Void> sendSync(long tag, MemorySegment data) {
    return core.send(tag, data, true);
  }

  /**
   * Receives the next message with that tag from this peer; on the plain wire, from any. A message
   * larger than the segment fails the future with a {@link MessageTruncatedException}.
   *
   * @throws IllegalArgumentException if the segment is read-only or of a confined arena
   */
  public CompletableFuture<Received> receive(long tag, MemorySegment into) {
    return inbox.into(tag, ReceiveOperation.EXACT, into, worker.described);
  }

  /** As {@link #receive(long, MemorySegment)}, for the next message that the filter selects. */
  public CompletableFuture<Received> receive(TagFilter filter, MemorySegment into) {
    return inbox.into(filter.tag(), filter.mask(), into, worker.described);
  }

  /** Receives a message of any size into a pooled buffer, which the caller closes. */
  public CompletableFuture<Buffer> receive(long tag) {
    return inbox.pooled(tag, Buffer::received);
  }

  /**
   * Receives a message of any size into memory from the allocator, which is called like a
   * continuation. If it throws, the future fails with that and the message stays queued.
   */
  public CompletableFuture<MemorySegment> receive(long tag, SegmentAllocator allocator) {
    return inbox.allocated(tag, allocator);
  }

  /** Describes the message that a receive with that filter would get now, and leaves it queued. */
  public Optional<Received> probe(TagFilter filter) {
    return inbox.probe(filter, worker.described);
  }

  /** Takes the next message that the filter selects, without fetching its bytes. */
  public CompletableFuture<TagMessage> claim(TagFilter filter) {
    return inbox.claim(filter, TagMessage::new);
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
    return core.sendMessage(id, header, body, Objects.requireNonNull(delivery, "delivery"));
  }

  /**
   * Sends an active message, and gives the handler's {@linkplain ActiveMessage#reply reply} in a
   * pooled buffer that the caller closes. If the handler rejects the message, fails or does not
   * reply, the future fails with a {@link MessageRejectedException}. A timeout or cancel ends it at
   * once, tells the peer, and frees a late reply.
   *
   * @throws UnsupportedOperationException on the plain wire
   */
  public CompletableFuture<Buffer> request(int id, MemorySegment header, MemorySegment body) {
    return core.requestPooled(id, header, body, Buffer::received);
  }

  /**
   * As {@link #request(int, MemorySegment, MemorySegment)}, with the reply in the given segment.
   */
  public CompletableFuture<Received> request(
      int id, MemorySegment header, MemorySegment body, MemorySegment into) {
    return core.request(id, header, body, into, worker.described);
  }

  /** As {@link #request(int, MemorySegment, MemorySegment)}, with the reply in allocated memory. */
  public CompletableFuture<MemorySegment> request(
      int id, MemorySegment header, MemorySegment body, SegmentAllocator allocator) {
    return core.request(id, header, body, allocator);
  }

  /**
   * Ends when every send whose future has ended has left this process, so that it no longer depends
   * on this worker. It is for the plain wire. On the managed one such a send has left already, and
   * {@link #close()} confirms more.
   */
  public CompletableFuture<@Nullable Void> flush() {
    return core.flush();
  }

  /**
   * Completes when a send would not be refused by {@link Worker.Builder#sendQueueLimit}, which is
   * at once unless the queue is full. It fails if the connection takes no more sends.
   */
  public CompletableFuture<@Nullable Void> writable() {
    return core.whenWritable();
  }

  /** The connection's byte stream, which is independent of its messages. */
  public ByteStream stream() {
    return stream;
  }

  /** Sends and receives messages that lie in several segments. */
  public ScatterGather scatterGather() {
    return new ScatterGather(core, worker.described);
  }

  /** Sends and receives lists of frames. */
  public Frames frames() {
    return new Frames(core);
  }

  /**
   * Gains access to a region of this peer's worker. On the managed wire the owner is asked, and the
   * future fails with a {@link RegionClosedException} if the key is stale or another worker's.
   *
   * @throws UnsupportedOperationException without {@link Context.Builder#remoteMemory}
   */
  public CompletableFuture<RemoteRegion> attach(RemoteKey key) {
    return RemoteRegionCore.attach(core, key.key, RemoteRegion::new);
  }

  /**
   * The transports that carry its data, the one for small messages first. That is {@code socket}
   * where a managed connection uses its own.
   */
  public List<Transport> transports() {
    return core.transports();
  }

  /**
   * How a recent send of 256 KiB or more from GPU memory went, and why if it took the slow way.
   * Empty until one has completed. The first slow one is also logged.
   */
  public Optional<DeviceRoute> deviceRoute() {
    return core.deviceRoute();
  }

  /** Whether a send could still go out: neither side has closed or been lost. */
  public boolean isOpen() {
    return core.isOpen();
  }

  /** The worker that it belongs to. */
  public Worker worker() {
    return worker;
  }

  /** This side's socket address, if the connection was made through a listener. */
  public Optional<InetSocketAddress> localAddress() {
    return core.localAddress();
  }

  /** The peer's socket address, if the connection was made through a listener. */
  public Optional<InetSocketAddress> remoteAddress() {
    return core.remoteAddress();
  }

  /** The counters of this connection, as they are now. */
  public Traffic traffic() {
    return core.traffic();
  }

  /**
   * Ends when the connection has: normally after an orderly close by either side, and otherwise
   * with the reason. Messages that the peer sent before it closed can still be received. Each call
   * makes a future that is kept until then; to poll, use {@link #isOpen()}.
   */
  public CompletableFuture<@Nullable Void> closed() {
    return core.closed();
  }

  /**
   * Starts an orderly close, and returns {@link #closed()}. Pending sends may finish; on the
   * managed wire, success means that the peer's worker holds every message whose send completed,
   * unless the peer has closed too. After the close timeout the connection is cut. Messages from
   * the peer that nobody has taken are dropped.
   */
  public CompletableFuture<@Nullable Void> closeAsync() {
    return core.closeAsync();
  }

  /**
   * As {@link #closeAsync()}, and waits. It does not throw; {@link #closed()} tells how it went.
   */
  @Override
  public void close() {
    CloseFutures.awaitQuietly(closeAsync());
  }

  /** Cuts the connection now. What is pending fails, and what was sent may be lost. */
  public void abort() {
    core.abort();
  }

  @Override
  public String toString() {
    return "Endpoint[" + core + "]";
  }
}
