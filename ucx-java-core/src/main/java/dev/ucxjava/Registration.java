package dev.ucxjava;

/** A handler's hold on an active message id. */
public interface Registration extends AutoCloseable {
  /**
   * Frees the id. Later messages wait for another handler on the managed wire, and are dropped on
   * the plain one. For any thread; closing again does nothing.
   */
  @Override
  void close();
}
