package dev.ucxjava.rdma;

import dev.ucxjava.Context;

/** The ways in which two workers come to be connected by RDMA. */
public enum Meeting {
  /** Through a listener, which on the plain wire is the RDMA connection manager's. */
  RDMA_LISTENER,
  /** Through a listener, by a TCP socket, as where the kernel has no rdma_ucm. */
  TCP_LISTENER,
  WORKER_ADDRESS,
  /** Through a listener, with the adapter as the only device that UCX may use. */
  ONLY_THE_ADAPTER;

  public Context.Builder context() {
    if (this == ONLY_THE_ADAPTER) {
      return Context.builder().option("TLS", "^sm").option("NET_DEVICES", Rig.RC_VERBS.device());
    }
    if (this != TCP_LISTENER) {
      return Rig.context();
    }
    // UCX wants TCP on the socket's device, and would find it faster than Soft-RoCE.
    return Context.builder()
        .option("TLS", "^sm")
        .option("SOCKADDR_TLS_PRIORITY", "tcp")
        .option("TCP_MAX_BW", "1MBps");
  }
}
