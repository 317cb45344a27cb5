package dev.ucxjava.internal.simulation;

/** One kind of traffic at one end, and the model of what that end has yet to receive of it. */
interface Workload {

  /** Does one thing that a user might. */
  void act();

  /** Starts to take what the peer has sent. It is called again for as long as some is due. */
  void collect();

  /** The oldest thing that the peer has sent and this end has not taken, or null. */
  Object due();

  /** Lets go of what outlasts the connection. */
  default void finish() {}
}
