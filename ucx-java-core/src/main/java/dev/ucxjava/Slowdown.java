package dev.ucxjava;

/**
 * A reason why UCX runs slower than this machine allows, and that it would keep to itself. Each
 * kind is logged once, as a warning of the logger {@code dev.ucxjava.slowdown}, unless it was
 * chosen.
 *
 * @param kind which of the known ones it is
 * @param problem what was found, as a sentence
 * @param remedy what to do about it, as a sentence
 * @param chosen whether the option {@code TLS} or {@code NET_DEVICES} asks for it
 * @see Context#slowdowns()
 */
public record Slowdown(Kind kind, String problem, String remedy, boolean chosen) {
  /** The slow-downs that the library looks for. */
  public enum Kind {
    /** An RDMA adapter has an active port, and UCX uses none. */
    RDMA_UNUSED,
    /** There is a GPU and ucx-java-cuda, and UCX cannot move its memory. */
    GPU_UNUSED,
    /** A connection within this host runs over TCP. */
    TCP_WITHIN_HOST,
    /** {@code /dev/shm} is missing or nearly full. */
    LITTLE_SHARED_MEMORY,
    /** There is an RDMA adapter, and the process may lock little memory for it. */
    LITTLE_LOCKED_MEMORY,
    /** One process may not copy straight from another's memory. */
    NO_CROSS_PROCESS_COPY,
    /** A managed connection uses its socket, as the transport that should have served did not. */
    FALLBACK_TO_SOCKET
  }

  @Override
  public String toString() {
    return problem + " " + remedy;
  }
}
