package dev.ucxjava.internal.engine;

/** One of the two wires: builds the parts that speak it, and reads what arrives for them. */
interface WireProtocol {
  static WireProtocol on(Foundation foundation) {
    return switch (foundation.settings().wire()) {
      case MANAGED -> new ManagedProtocol(foundation);
      case PLAIN -> new PlainProtocol(foundation);
    };
  }

  Parts parts();

  /** Whether it has left arrivals for the next step, which newer ones must not overtake. */
  boolean isBehind();

  /**
   * Acts on what the network has recorded, and returns whether there was anything.
   *
   * @param all whether to leave nothing for later, as the next step may be far off
   */
  boolean readArrivals(boolean all);
}
