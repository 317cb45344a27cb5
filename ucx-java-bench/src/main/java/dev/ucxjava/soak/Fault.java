package dev.ucxjava.soak;

/** What is done to a peer or to its connection. */
enum Fault {
  KILL,
  /** SIGSTOP for less than the peer timeout, which nothing may fail from. */
  SHORT_FREEZE,
  /** SIGSTOP until the peer is given up. */
  LONG_FREEZE,
  ABORT,
  CLOSE
}
