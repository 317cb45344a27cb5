package dev.ucxjava;

/** How an active message travels, and so what its future's completion means. */
public enum Delivery {
  /** The library chooses between eager and rendezvous by size. */
  AUTOMATIC,

  /** The body goes at once and waits in the receiver's memory, if it fits the receiver's window. */
  EAGER,

  /** The body stays with the sender until the receiver fetches or drops it. */
  RENDEZVOUS,

  /**
   * The future completes when the peer's handler has finished, and fails with a {@link
   * MessageRejectedException} if the handler rejects the message or fails. Managed wire only.
   */
  CONFIRMED
}
