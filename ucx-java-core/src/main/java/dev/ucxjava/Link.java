package dev.ucxjava;

import dev.ucxjava.internal.engine.Connection;
import dev.ucxjava.internal.engine.Engine;
import dev.ucxjava.internal.engine.Inbound;
import dev.ucxjava.internal.engine.Receive;
import dev.ucxjava.internal.memory.MemoryOwner;
import java.lang.foreign.MemorySegment;
import java.net.InetSocketAddress;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * A {@link Poller}'s connection to one peer: what an {@link Endpoint} is to a worker, with the same
 * rules for memory. Its methods are for the poller's thread, except for the closes.
 */
public final class Link implements AutoCloseable {
  private final PollerCore core;
  private final Engine engine;
  private final Connection connection;
  private final @Nullable Listener listener;
  private @Nullable Object attachment;

  Link(PollerCore core, Connection connection, @Nullable Listener listener) {
    this.core = core;
    this.engine = core.engine;
    this.connection = connection;
    this.listener = listener;
  }

  /**
   * Sends part of the segment as a tag message. Returns false, having done nothing, if the peer has
   * yet to take earlier ones; {@link PollHandler#onWritable} then tells when to try again.
   */
  public boolean send(long tag, MemorySegment data, long offset, long length, long token) {
    engine.limits.checkTag(tag);
    if (!hasRoomFor(data, offset, length)) {
      return false;
    }
    MemoryOwner memory = engine.payloads.forSending(data, offset, length);
    engine
        .sender
        .tagged(connection, tag, false, data, offset, length, memory)
        .attach(core.events, token);
    return true;
  }

  /** As {@link #send}, for an active message. The header is copied at the call. */
  public boolean sendMessage(
      int id, MemorySegment header, MemorySegment body, long offset, long length, long token) {
    engine.limits.checkMessage(id, header);
    if (!hasRoomFor(body, offset, length)) {
      return false;
    }
    MemoryOwner memory = engine.payloads.forSending(body, offset, length);
    engine
        .sender
        .message(connection, id, Delivery.AUTOMATIC, header, body, offset, length, memory)
        .attach(core.events, token);
    return true;
  }

  /** As {@link #send}, for the answer to the request that gave the {@link PolledMessage#ticket}. */
  public boolean reply(long ticket, MemorySegment data, long offset, long length, long token) {
    engine.limits.requireManaged("reply");
    if (!hasRoomFor(data, offset, length)) {
      return false;
    }
    MemoryOwner memory = engine.payloads.forSending(data, offset, length);
    engine
        .sender
        .reply(connection, ticket, data, offset, length, memory)
        .attach(core.events, token);
    return true;
  }

  /** Receives the next message with that tag into part of the segment. */
  public void receive(long tag, MemorySegment into, long offset, long length, long token) {
    connection.requireNotReleased();
    core.receive(connection, tag, Receive.EXACT, into, offset, length, token);
  }

  /** The size of the message that a receive with that tag would get now, or -1 if there is none. */
  public long probe(long tag) {
    core.enter();
    engine.limits.checkTag(tag);
    Inbound message = engine.receiver.peek(connection, tag, Receive.EXACT);
    return message == null ? -1 : message.size();
  }

  /**
   * Withdraws the receive with that token, unreported. Returns false if a message has matched it.
   */
  public boolean cancel(long token) {
    core.enter();
    return engine.receiver.cancel(connection, token);
  }

  /** Whether it has opened and a send could still go out: neither side has closed or been lost. */
  public boolean isOpen() {
    core.enter();
    return connection.takesSends();
  }

  /** As {@link Endpoint#transports()}. */
  public List<Transport> transports() {
    core.enter();
    return connection.transports();
  }

  /** As {@link Endpoint#deviceRoute()}. */
  public Optional<DeviceRoute> deviceRoute() {
    core.enter();
    return connection.deviceRoute();
  }

  /** The listener that accepted it, or empty if this side dialled. */
  public Optional<Listener> listener() {
    return Optional.ofNullable(listener);
  }

  /** This side's socket address, once it has opened. */
  public Optional<InetSocketAddress> localAddress() {
    return Optional.ofNullable(connection.localAddress());
  }

  /** The peer's socket address. */
  public Optional<InetSocketAddress> remoteAddress() {
    return Optional.ofNullable(connection.remoteAddress());
  }

  /** As {@link Endpoint#traffic()}. */
  public Traffic traffic() {
    core.enter();
    return connection.traffic();
  }

  /** What was last {@linkplain #attachment(Object) attached}. */
  public @Nullable Object attachment() {
    return attachment;
  }

  /** Keeps an object of the caller's with the link, to find its state again in a handler. */
  public void attachment(@Nullable Object attachment) {
    this.attachment = attachment;
  }

  /** Starts the close that {@link Endpoint#closeAsync()} does; {@code onClosed} reports its end. */
  @Override
  public void close() {
    core.runAsOwner(() -> engine.closer.close(connection));
  }

  /** As {@link Endpoint#abort()}. */
  public void abort() {
    core.runAsOwner(() -> engine.closer.abort(connection));
  }

  @Override
  public String toString() {
    return "Link[" + connection + "]";
  }

  boolean isReleased() {
    return connection.isReleased();
  }

  private boolean hasRoomFor(MemorySegment data, long offset, long length) {
    core.enter();
    connection.requireNotReleased();
    if (connection.isConnecting()) {
      throw new IllegalStateException("the link to " + connection + " has not opened yet");
    }
    Objects.checkFromIndexSize(offset, length, data.byteSize());
    return engine.sender.hasRoom(connection);
  }
}
