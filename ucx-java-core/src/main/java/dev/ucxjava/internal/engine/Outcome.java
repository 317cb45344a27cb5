package dev.ucxjava.internal.engine;

/** Where an operation's result goes. */
public interface Outcome {
  /** For operations whose result interests nobody. */
  Outcome IGNORED = operation -> {};

  /**
   * Called once, from inside the engine. The operation is reused afterwards: copy what is needed.
   */
  void ended(Operation operation);
}
