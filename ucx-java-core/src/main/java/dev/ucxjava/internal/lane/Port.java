package dev.ucxjava.internal.lane;

import dev.ucxjava.Wire;
import java.net.InetSocketAddress;
import org.jspecify.annotations.Nullable;

/**
 * A listening socket. It closes in two steps, as the first may take a second and so must not hold
 * the engine.
 */
public interface Port {
  /** A client that has asked for a connection, until it is accepted or rejected. */
  interface Client {
    /** Its address, or null if it cannot be served. Safe whatever the client sent. */
    @Nullable InetSocketAddress address();

    /** The wire that it asks for. This reads what the client sent. */
    Wire wire();

    void reject();
  }

  InetSocketAddress localAddress();

  /** Takes no further clients, and waits for those that are on their way. For any thread. */
  void quiesce();

  /**
   * Frees the port, after {@link #quiesce()}. Clients may still be reported, and must be rejected.
   */
  void close();
}
