package dev.ucxjava.internal.engine;

import dev.ucxjava.ConnectFailedException;
import dev.ucxjava.UcxException;
import dev.ucxjava.UcxStatus;
import dev.ucxjava.internal.ucx.SocketAddresses;
import dev.ucxjava.internal.ucx.UcpConnectionRequest;
import dev.ucxjava.internal.ucx.UcpListener;
import java.net.InetSocketAddress;
import java.util.HashSet;
import java.util.List;
import java.util.Set;

/**
 * A client that has passed its listener's checks, and that any engine of the context may accept.
 */
public final class Knock {
  /**
   * Keeps a listener alive while another thread answers for it. One for the process, as a failed
   * accept takes UCX's locks of both workers, and two of those could cross.
   */
  private static final Object ANSWERING = new Object();

  /** The knocks at one listener that wait for an answer. */
  static final class Door {
    private final UcpListener listener;
    private final boolean managed;
    private final Set<Knock> waiting = new HashSet<>();

    Door(UcpListener listener, boolean managed) {
      this.listener = listener;
      this.managed = managed;
    }

    Knock add(UcpConnectionRequest request, InetSocketAddress client) {
      Knock knock = new Knock(this, request, client);
      synchronized (ANSWERING) {
        waiting.add(knock);
      }
      return knock;
    }

    void rejectAll() {
      synchronized (ANSWERING) {
        List.copyOf(waiting).forEach(Knock::reject);
      }
    }
  }

  private final Door door;
  private final UcpConnectionRequest request;
  private final InetSocketAddress client;

  private Knock(Door door, UcpConnectionRequest request, InetSocketAddress client) {
    this.door = door;
    this.request = request;
    this.client = client;
  }

  public InetSocketAddress client() {
    return client;
  }

  public boolean isWaiting() {
    synchronized (ANSWERING) {
      return door.waiting.contains(this);
    }
  }

  /** Accepts the client into that engine, whose thread this must be. */
  public Connection accept(Engine engine, Object attachment) {
    if (engine.managed != door.managed) {
      throw new IllegalArgumentException("the client speaks the other wire, as its listener does");
    }
    Connection connection;
    synchronized (ANSWERING) {
      if (!door.waiting.remove(this)) {
        throw failure("it has been answered, or its listener closed", UcxStatus.CANCELED);
      }
      try {
        connection = engine.connections.accept(request, client);
      } catch (UcxException e) {
        throw failure("it left or is set up differently: " + e.getMessage(), e.status());
      }
      if (connection == null) {
        door.listener.reject(request);
        throw failure("the worker has all the endpoints it can have", UcxStatus.EXCEEDS_LIMIT);
      }
    }
    connection.attach(attachment);
    if (!engine.managed) {
      engine.connections.openAccepted(connection);
    }
    engine.requestStep();
    return connection;
  }

  /** Turns the client away, unless it has been answered. For any thread. */
  public void reject() {
    synchronized (ANSWERING) {
      if (door.waiting.remove(this)) {
        door.listener.reject(request);
      }
    }
  }

  private ConnectFailedException failure(String reason, UcxStatus status) {
    return new ConnectFailedException(
        "cannot accept " + SocketAddresses.format(client) + ": " + reason, status);
  }
}
