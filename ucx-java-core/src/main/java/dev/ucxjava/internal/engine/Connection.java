package dev.ucxjava.internal.engine;

import dev.ucxjava.CloseTimeoutException;
import dev.ucxjava.DeviceRoute;
import dev.ucxjava.EndpointClosedException;
import dev.ucxjava.PeerFailedException;
import dev.ucxjava.Traffic;
import dev.ucxjava.Transport;
import dev.ucxjava.UcxException;
import dev.ucxjava.internal.ucx.RdmaTransports;
import dev.ucxjava.internal.ucx.SocketAddresses;
import dev.ucxjava.internal.ucx.UcpEndpoint;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** The state of one connection. {@link Connections} moves it through its life. */
public final class Connection {
  enum State {
    CONNECTING,
    OPEN,
    /** Closed by this side, which waits for its sends to complete. */
    DRAINING,
    /** This side has said goodbye, and waits for the answer. */
    LEAVING,
    ENDED
  }

  /** How far the peer has got with a close of its own. */
  enum PeerState {
    STAYING,
    SAID_GOODBYE,
    /** We have told it that we hold all it sent. */
    ACKNOWLEDGED
  }

  /** The number by which the peer names itself in its messages to us. */
  final int id;

  final UcpEndpoint endpoint;
  final @Nullable InetSocketAddress remoteAddress;
  final Chain<Operation> operations = new Chain<>();
  final Map<Long, Attachment> attachments = new HashMap<>();
  final FlowControl flow = new FlowControl();
  final Liveness liveness = new Liveness();
  final long begunAt = System.nanoTime();

  State state = State.CONNECTING;
  PeerState peerState = PeerState.STAYING;

  /** Whether the flush that waits for UCX's wire-up is under way. */
  boolean flushing;

  /** Whether {@link #flush} was ever called. */
  boolean wasFlushed;

  boolean saidHello;

  /** Whether the peer has confirmed that it holds all we sent. */
  boolean acknowledged;

  /** How many messages the peer has sent in all, once it has said so. */
  long peerTotal = -1;

  /** The number in the address that it was made from, or 0. */
  long peerWorker;

  /** The number by which we name ourselves to the peer. */
  int idAtPeer;

  long peerMaxMessageSize = Long.MAX_VALUE;
  long deadline = Engine.NEVER;
  @Nullable Duration ownConnectTimeout;

  /** The status with which UCX reported the connection lost, or 0. */
  int lostWith;

  int unfinishedSends;
  int unfinishedFetches;
  int heldMessages;
  long messagesSent;
  long bytesSent;
  long messagesArrived;
  long bytesArrived;
  long nextCorrelation;

  // The tag messages that were in no batch. They give a batch its place in the order.
  long tagsSent;
  long tagsArrived;

  /** The size of the longest tag message that UCX has taken within the call, or -1. */
  long longestTakenAtOnce = -1;

  /** Null unless the peer takes batches. */
  @Nullable BatchWriter batches;

  List<Transport> transports = List.of();

  /** Whether UCX may register this connection's buffers with an adapter. */
  boolean onRdma;

  @Nullable InetSocketAddress localAddress;
  @Nullable UcxException failure;
  @Nullable DeviceRoute deviceRoute;
  long routedAt;
  boolean fallbackLogged;

  /** Whether no lane can carry device memory; null until a device message asks. */
  @Nullable Boolean hostOnly;

  @Nullable StreamReader streamReader;

  /** Whether the user has closed it, and so wants nothing more from it. */
  volatile boolean released;

  private @Nullable Object attachment;

  Connection(int id, UcpEndpoint endpoint, @Nullable InetSocketAddress remoteAddress) {
    this.id = id;
    this.endpoint = endpoint;
    this.remoteAddress = remoteAddress;
  }

  /** The host's own object for this connection. */
  public @Nullable Object attachment() {
    return attachment;
  }

  public void attach(Object attachment) {
    this.attachment = attachment;
  }

  /** Throws if the user has closed it. For any thread. */
  public void requireNotReleased() {
    if (released) {
      throw new IllegalStateException("the endpoint to " + this + " is closed");
    }
  }

  /** Whether the user has closed it. For any thread. */
  public boolean isReleased() {
    return released;
  }

  public boolean isConnecting() {
    return state == State.CONNECTING;
  }

  public boolean hasEnded() {
    return state == State.ENDED;
  }

  /** Whether a send could still go out. */
  public boolean takesSends() {
    return state == State.OPEN && peerState == PeerState.STAYING && lostWith == 0;
  }

  /** Whether short messages go in batches just now. Without the engine's lock it is a hint. */
  public boolean isBatching() {
    BatchWriter writer = batches;
    return writer != null && writer.isActive();
  }

  /** Why it ended, or null if it has not or did so in order. */
  public @Nullable UcxException failure() {
    return failure;
  }

  /** The transports in use, or last in use. */
  public List<Transport> transports() {
    if (takesSends()) {
      transports = endpoint.transports();
      onRdma = RdmaTransports.anyIn(transports);
    }
    return transports;
  }

  public Optional<DeviceRoute> deviceRoute() {
    return Optional.ofNullable(deviceRoute);
  }

  public @Nullable InetSocketAddress localAddress() {
    return localAddress;
  }

  public @Nullable InetSocketAddress remoteAddress() {
    return remoteAddress;
  }

  public Traffic traffic() {
    return new Traffic(messagesSent, bytesSent, messagesArrived, bytesArrived);
  }

  /** Whether a send of that size may go out or wait for its turn. */
  boolean admits(long size, long queueLimit) {
    return takesSends() && size <= peerMaxMessageSize && flow.queuedBytes < queueLimit;
  }

  /** Called before anything else goes to UCX, which must not overtake a batch. */
  void postBatch() {
    if (batches != null) {
      batches.post();
    }
  }

  /** Starts a flush of an open connection, and returns a status or a request. */
  long flush(int slot) {
    wasFlushed = true;
    return endpoint.flush(slot);
  }

  /** Counts a message that goes to UCX, and spends its credit. */
  void countSent(long headerSize, long size) {
    messagesSent++;
    bytesSent += size;
    flow.credit -= FlowControl.cost(headerSize + size);
  }

  /** Whether no further message will come, although the connection may not have ended. */
  boolean isExhausted() {
    return hasEnded() || peerState == PeerState.ACKNOWLEDGED;
  }

  /** The failure of an operation that the connection's end overtook. */
  UcxException cutShort(String operation) {
    if (failure == null || failure instanceof EndpointClosedException) {
      String closer = released ? "this side" : "the peer";
      return new EndpointClosedException(operation + " failed: " + closer + " closed the endpoint");
    }
    String message = operation + " failed: " + failure.getMessage();
    return failure instanceof CloseTimeoutException
        ? new EndpointClosedException(message)
        : new PeerFailedException(message, failure.status());
  }

  @Override
  public String toString() {
    if (peerWorker != 0) {
      return "worker " + Long.toHexString(peerWorker);
    }
    return remoteAddress == null ? "peer " + id : SocketAddresses.format(remoteAddress);
  }
}
