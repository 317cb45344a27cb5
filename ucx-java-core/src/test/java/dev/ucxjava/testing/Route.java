package dev.ucxjava.testing;

import dev.ucxjava.Context;

/** The two ways between processes of one host. */
public enum Route {
  SHARED_MEMORY,
  TCP;

  /** A context that takes this route. */
  public Context context() {
    return builder().build();
  }

  public Context.Builder builder() {
    return this == TCP ? Context.builder().option("TLS", "tcp") : Context.builder();
  }
}
