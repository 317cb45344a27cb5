package dev.ucxjava.internal.lane.socket;

import dev.ucxjava.UcxException;
import dev.ucxjava.UcxStatus;
import dev.ucxjava.internal.lane.framed.FramedLane;
import dev.ucxjava.internal.lane.framed.Framing;
import dev.ucxjava.internal.lane.ucx.LaneKind;
import dev.ucxjava.internal.lane.ucx.UcxPipe;
import dev.ucxjava.internal.os.Epoll;
import dev.ucxjava.internal.os.SocketAddresses;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.BufferUnderflowException;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * A managed connection: one ordinary socket, on which the two sides meet and choose a pipe. It goes
 * from {@link Dialling} or an accept, through a {@link LaneTrial} if UCX may serve, to {@link
 * Heartbeats} beside a UCX pipe, or to a {@link SocketPipe}.
 */
final class SocketLane extends FramedLane implements Epoll.Watcher {
  private final SocketNetwork network;
  private final Epoll epoll;
  private final @Nullable InetSocketAddress remoteAddress;
  private @Nullable InetSocketAddress localAddress;
  private @Nullable RecordSocket records;
  private @Nullable Phase phase;
  private @Nullable InetAddress client;
  private long phaseBegan;
  private boolean requiresUcx;
  private @Nullable String fallbackReason;

  /** The address is null for a connection by a worker's address. */
  SocketLane(
      SocketNetwork network,
      Framing framing,
      Epoll epoll,
      @Nullable InetSocketAddress remoteAddress) {
    super(framing);
    this.network = network;
    this.epoll = epoll;
    this.remoteAddress = remoteAddress;
  }

  void dial(List<InetSocketAddress> addresses, @Nullable InetSocketAddress from, Secret secret) {
    Dialling dialling = new Dialling(this, addresses, from, secret, network.introduction());
    dialling.dialNext();
    enter(dialling);
    network.opening(this);
  }

  /** Takes a client's socket, in place of any that this lane has dialled. Failures show later. */
  void accept(Visitor visitor) {
    client = visitor.address().getAddress();
    use(visitor.records(), Epoll.READABLE);
    enter(() -> welcome(visitor));
    network.opening(this);
    callSoon();
  }

  boolean isDialling() {
    return phase instanceof Dialling;
  }

  @Override
  public void ready() {
    try {
      if (phase != null && records != null) {
        phase.ready();
      }
    } catch (Refusal e) {
      fail(e);
    } catch (BufferUnderflowException e) {
      fail(Refusal.violation("one of its records is cut short"));
    } catch (RuntimeException | Error e) {
      fail(new Refusal(UcxStatus.OTHER, "its socket could not be served: " + e));
      throw e;
    }
  }

  /** Serves its socket, whether or not that is ready, and returns whether any bytes moved. */
  boolean readNow() {
    long before = signsOfLife();
    boolean backedUp = isBackedUp();
    ready();
    return signsOfLife() != before || backedUp != isBackedUp();
  }

  void tick(long now) {
    phaseBegan = phaseBegan < 0 ? now : phaseBegan;
    try {
      if (phase != null && records != null) {
        phase.tick(now - phaseBegan);
      }
    } catch (Refusal e) {
      fail(e);
    }
  }

  /** Takes the socket over, even if this throws. */
  void use(RecordSocket next, int interest) {
    hangUp();
    try {
      epoll.watch(next.socket.descriptor(), interest, this);
    } catch (UcxException | OutOfMemoryError e) {
      next.socket.close();
      throw e;
    }
    records = next;
  }

  RecordSocket records() {
    return Objects.requireNonNull(records);
  }

  void await(int interest) {
    if (records != null) {
      epoll.change(records.socket.descriptor(), interest);
    }
  }

  /** Has the phase called in a step, and so not from inside UCX. */
  void callSoon() {
    network.callSoon(this);
  }

  void hangUp() {
    if (records != null) {
      epoll.forget(records.socket.descriptor());
      records.socket.close();
      records = null;
    }
  }

  /** Both sides know each other now, and each comes to the same choice. */
  void introduced(Introduction peer) throws Refusal {
    Introduction own = network.introduction();
    LaneKind kind = own.bestWith(peer);
    requiresUcx = own.requiresUcx() || peer.requiresUcx();
    localAddress = remoteAddress == null ? null : records().socket.localAddress();
    if (kind == LaneKind.SOCKET) {
      useSocket("the two sides have no transport of UCX's in common", false);
    } else if (own.ucxMinor() != peer.ucxMinor()) {
      useSocket("it runs UCX 1." + peer.ucxMinor() + " and this side 1." + own.ucxMinor(), true);
    } else {
      LaneTrial trial = new LaneTrial(this, kind, network.connectTimeout());
      enter(trial);
      trial.start(network.hubs(), peer.number());
    }
  }

  /** Whoever reaches the port can claim a neighbour's number, and would then displace that one. */
  boolean isClientFromElsewhere() {
    return client != null
        && !SocketAddresses.isOfThisHost(client, records().socket.localAddress().getAddress());
  }

  /** {@code fellBack} says whether something better should have worked. */
  void useSocket(String reason, boolean fellBack) throws Refusal {
    if (requiresUcx) {
      throw new Refusal(UcxStatus.UNREACHABLE, "one side has requireUcx, and " + reason);
    }
    fallbackReason = fellBack ? reason : null;
    SocketPipe pipe = new SocketPipe(this, records().socket, network.readBuffer());
    enter(pipe);
    network.opened(this, true);
    open(pipe);
  }

  void usePipe(UcxPipe pipe) {
    pipe.pass();
    enter(new Heartbeats(records(), pipe));
    network.opened(this, false);
    open(pipe);
  }

  @Override
  public @Nullable String fallbackReason() {
    return fallbackReason;
  }

  @Override
  public @Nullable InetSocketAddress localAddress() {
    return localAddress;
  }

  @Override
  public @Nullable InetSocketAddress remoteAddress() {
    return remoteAddress;
  }

  @Override
  protected boolean sendHeartbeatAside() {
    if (!(phase instanceof Heartbeats heartbeats)) {
      return false;
    }
    try {
      heartbeats.send();
    } catch (Refusal e) {
      fail(e);
    }
    return true;
  }

  @Override
  protected long heartbeatsHeardAside() {
    return phase instanceof Heartbeats heartbeats ? heartbeats.heard() : 0;
  }

  @Override
  protected void closed() {
    hangUp();
    if (phase != null) {
      phase.close();
      phase = null;
    }
    network.closed(this);
  }

  private void welcome(Visitor visitor) throws Refusal {
    records()
        .write(
            RecordSocket.RecordType.WELCOME, network.introduction().encodeAfter(visitor.proof()));
    introduced(visitor.introduction());
  }

  private void enter(Phase next) {
    phase = next;
    phaseBegan = -1;
  }

  private void fail(Refusal latest) {
    Refusal refusal = phase == null ? latest : phase.recover(latest);
    if (refusal != null) {
      hangUp();
      // Of an open connection's socket, a reset says no more than that the peer is gone.
      boolean saysMore = !isOpen() || refusal.status != UcxStatus.CONNECTION_RESET;
      broke(refusal.status.code(), saysMore ? refusal.reason() : null);
    }
  }
}
