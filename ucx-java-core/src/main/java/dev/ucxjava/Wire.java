package dev.ucxjava;

/** What a worker speaks. Both ends of a connection must use the same. */
public enum Wire {
  /**
   * For peers that use this library. A connection is one socket, and UCX carries its data over
   * shared memory, RDMA and CUDA. It has matching per peer, flow control, heartbeats and an orderly
   * close. Tags have 48 bits.
   */
  MANAGED,

  /**
   * For any peer that speaks UCP, such as C, JUCX or UCXX: nothing is added on the wire. Tags have
   * 64 bits and match messages from any peer, and a peer's close looks like its death. UCX opens a
   * port on each network interface that the option {@code NET_DEVICES} allows, and trusts whoever
   * reaches it.
   */
  PLAIN
}
