package dev.ucxjava;

import dev.ucxjava.internal.engine.Knock;
import java.net.InetSocketAddress;

/**
 * A client that waits to be {@linkplain Poller#accept accepted} by any poller of its listener's
 * context, which is how a server spreads its links over threads. It must be accepted or rejected;
 * closing the listener rejects it. For any thread.
 */
public final class ConnectionRequest {
  final Context context;
  final Listener listener;
  final Knock knock;

  ConnectionRequest(Context context, Listener listener, Knock knock) {
    this.context = context;
    this.listener = listener;
    this.knock = knock;
  }

  /** The client's socket address. */
  public InetSocketAddress remoteAddress() {
    return knock.client();
  }

  /** Turns the client away. Does nothing if it has been answered. */
  public void reject() {
    knock.reject();
  }

  @Override
  public String toString() {
    return "ConnectionRequest[" + remoteAddress() + "]";
  }
}
