package dev.ucxjava.internal.lane.ucx;

/**
 * What can carry a managed connection's data, the best first. The ordinal is its bit in a hello.
 */
public enum LaneKind {
  SHARED_MEMORY,
  RDMA,
  /** UCX's own, and only for those who ask for nothing else. */
  UCX_TCP,
  SOCKET
}
