package dev.ucxjava.internal.connection;

/**
 * A driver's object for one connection. It is called from inside the engine, so it only records.
 */
public interface Owner {
  Owner NOBODY = new Owner() {};

  /** The connection, dialled or accepted, is ready for use. */
  default void opened() {}

  /** A connection that was found to be full has room again. */
  default void writable() {}

  /** The queue of sends, or that of replies, was full and no longer is. */
  default void queueShrank() {}

  /** The peer no longer waits for the answer to the request with that correlation. */
  default void requestCancelled(long correlation) {}

  /** All sends have ended, and the goodbye comes next. It may send control messages. */
  default void leaving() {}

  /** The connection is over, whether it ever opened or not. */
  default void ended() {}
}
