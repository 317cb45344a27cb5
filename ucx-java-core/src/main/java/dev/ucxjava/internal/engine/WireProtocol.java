package dev.ucxjava.internal.engine;

import dev.ucxjava.internal.lane.Network;

/** One of the two wires: makes its network, builds the parts that speak it, and feeds them. */
interface WireProtocol {
  static WireProtocol on(Foundation foundation) {
    return switch (foundation.settings().wire()) {
      case MANAGED -> new ManagedProtocol(foundation);
      case PLAIN -> new PlainProtocol(foundation);
    };
  }

  Network network();

  Parts parts();

  /** Acts on what the network has left for after its progress. Returns whether there was any. */
  default boolean readArrivals() {
    return false;
  }
}
