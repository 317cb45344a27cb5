package dev.ucxjava.internal.connection;

/** The short messages that wait at a connection to go out together. */
public interface Batches {
  /** Whether a short message has to join a batch, as it would otherwise overtake one. */
  boolean isActive();

  /** Sends the open batch, if there is one. Called before anything else goes to the lane. */
  void post();
}
