package dev.ucxjava;

/** A callback's hold on an active message id, or on the peers that connect by address. */
public interface Registration extends AutoCloseable {
  /**
   * Frees the place for another. Later active messages wait for a handler on the managed wire, and
   * are dropped on the plain one. For any thread; closing again does nothing.
   */
  @Override
  void close();
}
