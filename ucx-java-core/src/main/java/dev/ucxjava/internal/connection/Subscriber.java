package dev.ucxjava.internal.connection;

/** Something that lives on one connection and has to hear of its end, such as its stream. */
public interface Subscriber {
  default void opened() {}

  /** Either side has begun an orderly close. It may be told more than once. */
  default void closing() {}

  /** Whether an orderly close has to wait for it. */
  default boolean delaysClose() {
    return false;
  }

  /** The connection has ended. Its pending operations fail next. */
  void ended();

  /** The connection has ended and the user has closed it, so nobody will take what is left. */
  default void abandoned() {}
}
