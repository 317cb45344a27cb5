package dev.ucxjava.internal.lane.socket;

import dev.ucxjava.UcxException;
import dev.ucxjava.internal.lane.Port;
import dev.ucxjava.internal.log.Log;
import dev.ucxjava.internal.os.Epoll;
import dev.ucxjava.internal.os.Errno;
import dev.ucxjava.internal.os.SocketAddresses;
import dev.ucxjava.internal.os.TcpSocket;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;

/**
 * Listening sockets, and the clients that have yet to show who they are. Those are bounded in
 * number and in time, and where there is no room the oldest makes way.
 */
final class SocketPort implements Port {
  private static final int MOST_UNFINISHED = 1024;
  private static final int MOST_ACCEPTS_AT_ONCE = 64;

  /** A client is never made to give way before this, as a crowd of good ones is slow too. */
  private static final long LEAST_STAY_NANOS = TimeUnit.SECONDS.toNanos(1);

  private static final long LOG_INTERVAL_NANOS = TimeUnit.SECONDS.toNanos(1);

  /** Whether it is the port of a worker's address, and not a listener's. */
  final boolean byAddress;

  private final Epoll epoll;
  private final List<TcpSocket> sockets;
  private final InetSocketAddress localAddress;
  private final Secret secret;
  private final long timeoutNanos;
  private final Consumer<Client> onClient;
  private final LinkedHashSet<Visitor> unfinished = new LinkedHashSet<>();
  private long now;
  private long nextLogAt;

  /** Whether it leaves clients in the kernel's queue, for want of room. */
  private boolean paused;

  private boolean closed;

  /** Takes the sockets over. */
  SocketPort(
      Epoll epoll,
      List<TcpSocket> sockets,
      Secret secret,
      boolean byAddress,
      Duration timeout,
      Consumer<Client> onClient) {
    this.epoll = epoll;
    this.sockets = sockets;
    this.secret = secret;
    this.byAddress = byAddress;
    this.timeoutNanos = timeout.toNanos();
    this.onClient = onClient;
    try {
      this.localAddress = sockets.getFirst().localAddress();
      sockets.forEach(
          socket -> epoll.watch(socket.descriptor(), Epoll.READABLE, () -> acceptFrom(socket)));
    } catch (UcxException e) {
      close();
      throw e;
    }
  }

  @Override
  public InetSocketAddress localAddress() {
    return localAddress;
  }

  @Override
  public void close() {
    closed = true;
    for (TcpSocket socket : sockets) {
      epoll.forget(socket.descriptor());
      socket.close();
    }
    List.copyOf(unfinished).forEach(Visitor::reject);
  }

  boolean isClosed() {
    return closed;
  }

  void tick(long time) {
    now = time;
    if (!unfinished.isEmpty()) {
      unfinished.forEach(visitor -> visitor.since = visitor.since < 0 ? time : visitor.since);
      while (evictOlderThan(timeoutNanos)) {
        // The oldest come first.
      }
    }
    pause(false);
  }

  /** Has the visitor called when it can be read. Returns false if it has had to go. */
  boolean watch(Visitor visitor) {
    try {
      if (unfinished.contains(visitor)) {
        epoll.watch(visitor.records().socket.descriptor(), Epoll.READABLE, visitor);
        return true;
      }
    } catch (UcxException e) {
      visitor.reject();
    }
    return false;
  }

  void forget(Visitor visitor) {
    if (unfinished.remove(visitor)) {
      epoll.forget(visitor.records().socket.descriptor());
    }
  }

  void logRefusal(Visitor visitor, String reason) {
    log("Turned " + SocketAddresses.format(visitor.address()) + " away, as " + reason);
  }

  private void acceptFrom(TcpSocket listening) {
    for (int i = 0; i < MOST_ACCEPTS_AT_ONCE; i++) {
      if (unfinished.size() >= MOST_UNFINISHED && !evictOlderThan(LEAST_STAY_NANOS)) {
        pause(true);
        return;
      }
      TcpSocket.Accepted accepted = listening.accept();
      if (accepted.socket() != null && accepted.peer() != null) {
        Visitor visitor = new Visitor(this, accepted.socket(), accepted.peer(), secret);
        unfinished.add(visitor);
        onClient.accept(visitor);
      } else if (!Errno.isExhaustion(accepted.error())) {
        return;
      } else if (!evictOlderThan(LEAST_STAY_NANOS)) {
        log(
            "Clients wait at "
                + SocketAddresses.format(localAddress)
                + ": "
                + Errno.describe(accepted.error()));
        pause(true);
        return;
      }
    }
  }

  private boolean evictOlderThan(long nanos) {
    Visitor oldest = unfinished.isEmpty() ? null : unfinished.getFirst();
    if (oldest == null || oldest.since < 0 || now - oldest.since < nanos) {
      return false;
    }
    oldest.reject();
    return true;
  }

  private void pause(boolean wanted) {
    if (paused != wanted && !closed) {
      paused = wanted;
      sockets.forEach(
          socket -> epoll.change(socket.descriptor(), wanted ? Epoll.NOTHING : Epoll.READABLE));
    }
  }

  /** Strangers must not be able to fill the log. */
  private void log(String message) {
    if (now >= nextLogAt) {
      nextLogAt = now + LOG_INTERVAL_NANOS;
      Log.warn(message);
    }
  }
}
