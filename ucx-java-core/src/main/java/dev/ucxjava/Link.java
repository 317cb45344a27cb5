package dev.ucxjava;

import dev.ucxjava.internal.poller.LinkCore;
import java.lang.foreign.MemorySegment;
import java.net.InetSocketAddress;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * A {@link Poller}'s connection to one peer: what an {@link Endpoint} is to a worker, with the same
 * rules for memory. Its methods are for the poller's thread, except for the closes.
 */
public final class Link implements AutoCloseable {
  private final LinkCore core;
  private final @Nullable Listener listener;
  private @Nullable Object attachment;

  Link(LinkCore core, @Nullable Listener listener) {
    this.core = core;
    this.listener = listener;
  }

  static @Nullable Link of(@Nullable LinkCore core) {
    return core == null ? null : core.front(Link.class);
  }

  /**
   * Sends part of the segment as a tag message. Returns false, having done nothing, if the peer has
   * yet to take earlier ones; {@link PollHandler#onWritable} then tells when to try again.
   */
  public boolean send(long tag, MemorySegment data, long offset, long length, long token) {
    return core.send(tag, data, offset, length, token);
  }

  /** As {@link #send}, for an active message. The header is copied at the call. */
  public boolean sendMessage(
      int id, MemorySegment header, MemorySegment body, long offset, long length, long token) {
    return core.sendMessage(id, header, body, offset, length, token);
  }

  /** As {@link #send}, for the answer to the request that gave the {@link PolledMessage#ticket}. */
  public boolean reply(long ticket, MemorySegment data, long offset, long length, long token) {
    return core.reply(ticket, data, offset, length, token);
  }

  /** Receives the next message with that tag into part of the segment. */
  public void receive(long tag, MemorySegment into, long offset, long length, long token) {
    core.receive(tag, into, offset, length, token);
  }

  /** The size of the message that a receive with that tag would get now, or -1 if there is none. */
  public long probe(long tag) {
    return core.probe(tag);
  }

  /**
   * Withdraws the receive with that token, unreported. Returns false if a message has matched it.
   */
  public boolean cancel(long token) {
    return core.cancel(token);
  }

  /** Whether it has opened and a send could still go out: neither side has closed or been lost. */
  public boolean isOpen() {
    return core.isOpen();
  }

  /** As {@link Endpoint#transports()}. */
  public List<Transport> transports() {
    return core.transports();
  }

  /** As {@link Endpoint#deviceRoute()}. */
  public Optional<DeviceRoute> deviceRoute() {
    return core.deviceRoute();
  }

  /** The listener that accepted it, or empty if this side dialled. */
  public Optional<Listener> listener() {
    return Optional.ofNullable(listener);
  }

  /** This side's socket address, once it has opened. */
  public Optional<InetSocketAddress> localAddress() {
    return core.localAddress();
  }

  /** The peer's socket address. */
  public Optional<InetSocketAddress> remoteAddress() {
    return core.remoteAddress();
  }

  /** As {@link Endpoint#traffic()}. */
  public Traffic traffic() {
    return core.traffic();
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
    core.close();
  }

  /** As {@link Endpoint#abort()}. */
  public void abort() {
    core.abort();
  }

  @Override
  public String toString() {
    return "Link[" + core + "]";
  }
}
