package dev.ucxjava;

import dev.ucxjava.internal.connect.PendingClient;
import dev.ucxjava.internal.poller.PollerCore;
import java.net.InetSocketAddress;

/**
 * A client that waits to be {@linkplain Poller#accept accepted} by any poller of its listener's
 * context, which is how a server spreads its links over threads. It must be accepted or rejected;
 * closing the listener rejects it. For any thread.
 */
public final class ConnectionRequest {
  final PollerCore poller;
  final Listener listener;
  final PendingClient client;

  ConnectionRequest(PollerCore poller, Listener listener, PendingClient client) {
    this.poller = poller;
    this.listener = listener;
    this.client = client;
  }

  /** The client's socket address. */
  public InetSocketAddress remoteAddress() {
    return client.address();
  }

  /** Turns the client away. Does nothing if it has been answered. */
  public void reject() {
    client.reject();
  }

  @Override
  public String toString() {
    return "ConnectionRequest[" + remoteAddress() + "]";
  }
}
