package dev.ucxjava.internal.lane;

import java.net.InetSocketAddress;
import org.jspecify.annotations.Nullable;

/**
 * A listening socket. It closes in two steps, as the first may take a second and so must not hold
 * the engine.
 */
public interface Port {
  /** A client that has asked for a connection, until it is accepted or rejected. */
  interface Client {
    /** Its address, or null if it cannot be served. Nothing that it sent is read for this. */
    @Nullable InetSocketAddress address();

    /** Hears the client out, and runs the action, now or in a later step, if it may come in. */
    default void vet(Runnable passed) {
      passed.run();
    }

    /** The {@link ManagedNetwork#number()} of a client that has passed, or 0. */
    default long number() {
      return 0;
    }

    /** For any thread, once it has passed. */
    void reject();
  }

  InetSocketAddress localAddress();

  /** Takes no further clients, and waits for those that are on their way. For any thread. */
  default void quiesce() {}

  /**
   * Frees the port, after {@link #quiesce()}. Clients may still be reported, and must be rejected.
   */
  void close();
}
