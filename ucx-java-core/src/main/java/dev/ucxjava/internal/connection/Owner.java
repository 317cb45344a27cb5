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

  /** The connection is over, whether it ever opened or not. */
  default void ended() {}
}
