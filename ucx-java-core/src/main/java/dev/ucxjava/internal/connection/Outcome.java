package dev.ucxjava.internal.connection;

/** Where an operation's result goes. */
public interface Outcome {
  /** For operations whose result interests nobody. */
  Outcome IGNORED = operation -> {};

  /**
   * Called once, from inside the engine. The operation is reused afterwards: copy what is needed.
   */
  void ended(Operation operation);

  /** Whether it serves many operations, so that a reused one may go on referring to it. */
  default boolean isShared() {
    return false;
  }
}
