package dev.ucxjava.testing;

import dev.ucxjava.Context;

/** The ways between processes of one host. */
public enum Route {
  SHARED_MEMORY,
  /** UCX's TCP transport. */
  TCP,
  /** The managed wire's own socket, as between hosts that have no RDMA. */
  SOCKET;

  /** A context that takes this route. */
  public Context context() {
    return builder().build();
  }

  public Context.Builder builder() {
    return switch (this) {
      case SHARED_MEMORY -> Context.builder();
      case TCP -> Context.builder().option("TLS", "tcp");
      case SOCKET -> Context.builder().option("TLS", "self");
    };
  }
}
