package dev.ucxjava.rdma;

import dev.ucxjava.Context;

/** The ways in which two workers come to be connected by RDMA. */
public enum Meeting {
  /** Through a listener, by the RDMA connection manager. */
  RDMA_LISTENER,
  /** Through a listener, by a TCP socket, as where the kernel has no rdma_ucm. */
  TCP_LISTENER,
  WORKER_ADDRESS;

  public Context.Builder context() {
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
