package dev.ucxjava.internal.poller;

import dev.ucxjava.Delivery;
import dev.ucxjava.DeviceRoute;
import dev.ucxjava.Traffic;
import dev.ucxjava.Transport;
import dev.ucxjava.internal.connection.Connection;
import dev.ucxjava.internal.connection.Owner;
import dev.ucxjava.internal.memory.MemoryOwner;
import dev.ucxjava.internal.transfer.InboundMessage;
import dev.ucxjava.internal.transfer.ReceiveOperation;
import dev.ucxjava.internal.transfer.Transfers;
import java.lang.foreign.MemorySegment;
import java.net.InetSocketAddress;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** A poller's connection. It is for the poller's thread, except for the closes. */
public final class LinkCore implements Owner {
  private final PollerCore poller;
  private final Connection connection;
  private final Transfers transfers;
  private final PollEvents events;
  private final Function<LinkCore, Object> fronts;

  /** The object by which the user knows it, or null if the user has yet to hear of it. */
  private @Nullable Object front;

  LinkCore(PollerCore poller, Connection connection, Function<LinkCore, Object> fronts) {
    this.poller = poller;
    this.connection = connection;
    this.transfers = poller.transfers;
    this.events = poller.events;
    this.fronts = fronts;
  }

  static @Nullable LinkCore of(@Nullable Connection connection) {
    return connection == null ? null : (LinkCore) connection.owner();
  }

  /** Makes the connection's link known to the user, who from then on hears of its end. */
  static LinkCore introduce(Connection connection) {
    LinkCore link = (LinkCore) connection.owner();
    if (link.front == null) {
      link.front = link.fronts.apply(link);
    }
    return link;
  }

  public <L> L front(Class<L> type) {
    return type.cast(Objects.requireNonNull(front));
  }

  public boolean send(long tag, MemorySegment data, long offset, long length, long token) {
    transfers.dialect().checkTag(tag);
    if (!hasRoomFor(data, offset, length, false)) {
      return false;
    }
    MemoryOwner memory = transfers.payloads().forSending(data, offset, length);
    transfers.sender().tagged(connection, tag, data, offset, length, memory).attach(events, token);
    return true;
  }

  public boolean sendMessage(
      int id, MemorySegment header, MemorySegment body, long offset, long length, long token) {
    transfers.limits().checkMessage(id, header);
    if (!hasRoomFor(body, offset, length, false)) {
      return false;
    }
    MemoryOwner memory = transfers.payloads().forSending(body, offset, length);
    transfers
        .sender()
        .message(connection, id, Delivery.AUTOMATIC, header, body, offset, length, memory)
        .attach(events, token);
    return true;
  }

  public boolean reply(long ticket, MemorySegment data, long offset, long length, long token) {
    transfers.dialect().requireControl("reply");
    if (!hasRoomFor(data, offset, length, true)) {
      return false;
    }
    MemoryOwner memory = transfers.payloads().forSending(data, offset, length);
    transfers
        .requests()
        .reply(connection, ticket, data, offset, length, memory)
        .attach(events, token);
    return true;
  }

  public void receive(long tag, MemorySegment into, long offset, long length, long token) {
    connection.requireNotReleased();
    poller.receive(connection, tag, ReceiveOperation.EXACT, into, offset, length, token);
  }

  /** The size of the message that a receive with that tag would get now, or -1. */
  public long probe(long tag) {
    poller.enter();
    transfers.dialect().checkTag(tag);
    InboundMessage message = transfers.receiver().peek(connection, tag, ReceiveOperation.EXACT);
    return message == null ? -1 : message.size();
  }

  public boolean cancel(long token) {
    poller.enter();
    return transfers.receiver().cancel(connection, token);
  }

  public boolean isOpen() {
    poller.enter();
    return connection.takesSends();
  }

  public List<Transport> transports() {
    poller.enter();
    return connection.transports();
  }

  public Optional<DeviceRoute> deviceRoute() {
    poller.enter();
    return connection.lane().deviceRoute();
  }

  public Optional<InetSocketAddress> localAddress() {
    return Optional.ofNullable(connection.lane().localAddress());
  }

  public Optional<InetSocketAddress> remoteAddress() {
    return Optional.ofNullable(connection.lane().remoteAddress());
  }

  public Traffic traffic() {
    poller.enter();
    return connection.traffic().snapshot();
  }

  public void close() {
    poller.runAsOwner(connection::close);
  }

  public void abort() {
    poller.runAsOwner(connection::abort);
  }

  @Override
  public void opened() {
    events.add(PollEvent.Kind.CONNECTED, introduce(connection), null);
  }

  @Override
  public void writable() {
    events.add(PollEvent.Kind.WRITABLE, this, null);
  }

  @Override
  public void ended() {
    if (front != null) {
      events.add(PollEvent.Kind.CLOSED, this, connection.failure());
    }
  }

  @Override
  public String toString() {
    return connection.toString();
  }

  boolean isReleased() {
    return connection.isReleased();
  }

  private boolean hasRoomFor(MemorySegment data, long offset, long length, boolean reply) {
    poller.enter();
    connection.requireNotReleased();
    if (connection.isConnecting()) {
      throw new IllegalStateException("the link to " + connection + " has not opened yet");
    }
    Objects.checkFromIndexSize(offset, length, data.byteSize());
    return connection.hasRoom(reply);
  }
}
