package dev.ucxjava.internal.simulation;

import dev.ucxjava.MessageTruncatedException;
import dev.ucxjava.internal.connection.Operation;

/** One kind of traffic at one end, and the model of what that end has yet to receive of it. */
interface Workload {
  /** Whether a receive has met its message, whether or not that fitted. */
  static boolean hasOutcome(Operation receive) {
    return receive.failure() == null || receive.failure() instanceof MessageTruncatedException;
  }

  /** Does one thing that a user might. */
  void act();

  /** Starts to take what the peer has sent. It is called again for as long as some is due. */
  void collect();

  /** The oldest thing that the peer has sent and this end has not taken, or null. */
  Object due();

  /** Lets go of what outlasts the connection. */
  default void finish() {}
}
