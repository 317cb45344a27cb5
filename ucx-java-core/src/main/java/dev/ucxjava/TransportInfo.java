package dev.ucxjava;

import java.time.Duration;

/**
 * What a transport can do on one device. The speeds are the estimates by which UCX chooses among
 * transports, not measurements. {@link Long#MAX_VALUE} means no limit.
 *
 * @param transport its name and device, as {@link Endpoint#transports()} gives them
 * @param deviceType how far it reaches
 * @param latency of a small message
 * @param overhead the sender's processor time for a message
 * @param dedicatedBandwidth the bytes per second that each process gets
 * @param sharedBandwidth the bytes per second that the processes of a host share
 * @param messages the limits of one active message
 * @param put the limits of one write to remote memory
 * @param get the limits of one read from remote memory
 * @param atomics whether it has atomic operations of its own
 * @param detectsPeerFailure whether it reports a peer's death
 * @param maxEndpoints the most endpoints for which UCX chooses it
 */
public record TransportInfo(
    Transport transport,
    DeviceType deviceType,
    Duration latency,
    Duration overhead,
    double dedicatedBandwidth,
    double sharedBandwidth,
    Sizes messages,
    Sizes put,
    Sizes get,
    boolean atomics,
    boolean detectsPeerFailure,
    long maxEndpoints) {
  /** What a device connects. */
  public enum DeviceType {
    /** Hosts. */
    NETWORK,
    /** The processes of one host. */
    SHARED_MEMORY,
    /** A host and its GPU. */
    ACCELERATOR,
    /** A worker and itself. */
    SELF
  }

  /**
   * The most bytes in one operation of the transport, or 0 where it lacks that form. UCP splits
   * what is larger, and emulates what is missing.
   *
   * @param inline in the descriptor itself, UCX's "short"
   * @param copied through a buffer of the transport's, UCX's "bcopy"
   * @param zeroCopy straight from the caller's memory
   */
  public record Sizes(long inline, long copied, long zeroCopy) {}
}
