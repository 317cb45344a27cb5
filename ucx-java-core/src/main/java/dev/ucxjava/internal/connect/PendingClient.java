package dev.ucxjava.internal.connect;

import dev.ucxjava.ConnectFailedException;
import dev.ucxjava.UcxException;
import dev.ucxjava.UcxStatus;
import dev.ucxjava.Wire;
import dev.ucxjava.internal.lane.Lane;
import dev.ucxjava.internal.lane.ManagedNetwork;
import dev.ucxjava.internal.lane.Network;
import dev.ucxjava.internal.lane.Port;
import dev.ucxjava.internal.os.SocketAddresses;
import java.net.InetSocketAddress;
import java.util.Set;

/**
 * A client that has passed its listener's checks, and that any engine of the context may {@link
 * Connector#accept}. For any thread.
 */
public final class PendingClient {
  /**
   * Keeps a listener alive while another thread answers for it. One for the process, as a failed
   * accept takes UCX's locks of both workers, and two of those could cross.
   */
  private static final Object ANSWERING = new Object();

  /** The clients of its listener that wait for an answer. */
  private final Set<PendingClient> waiting;

  private final Port.Client client;
  private final InetSocketAddress address;
  private final Wire wire;

  private PendingClient(
      Set<PendingClient> waiting, Port.Client client, InetSocketAddress address, Wire wire) {
    this.waiting = waiting;
    this.client = client;
    this.address = address;
    this.wire = wire;
  }

  static PendingClient join(
      Set<PendingClient> waiting, Port.Client client, InetSocketAddress address, Wire wire) {
    PendingClient pending = new PendingClient(waiting, client, address, wire);
    waiting.add(pending);
    return pending;
  }

  /** Once this returns, no thread is answering for that listener. */
  static void rejectAll(Set<PendingClient> waiting) {
    synchronized (ANSWERING) {
      waiting.forEach(PendingClient::reject);
    }
  }

  public InetSocketAddress address() {
    return address;
  }

  public boolean isWaiting() {
    return waiting.contains(this);
  }

  /** Turns the client away, unless it has been answered. */
  public void reject() {
    synchronized (ANSWERING) {
      if (waiting.remove(this)) {
        client.reject();
      }
    }
  }

  long number() {
    return client.number();
  }

  /** As {@link ManagedNetwork#settleCrossing}. */
  boolean settleCrossing(ManagedNetwork network, Lane dialled) {
    synchronized (ANSWERING) {
      return network.settleCrossing(dialled, client) && waiting.remove(this);
    }
  }

  Wire wire() {
    return wire;
  }

  Lane acceptInto(Network network) {
    synchronized (ANSWERING) {
      if (!waiting.remove(this)) {
        throw failure("it has been answered, or its listener closed", UcxStatus.CANCELED);
      }
      try {
        return network.accept(client);
      } catch (UcxException e) {
        String guess =
            e.status() == UcxStatus.NO_RESOURCE ? "" : "it left or is set up differently: ";
        throw failure(guess + e.getMessage(), e.status());
      }
    }
  }

  ConnectFailedException failure(String reason, UcxStatus status) {
    return new ConnectFailedException(
        "cannot accept " + SocketAddresses.format(address) + ": " + reason, status);
  }
}
