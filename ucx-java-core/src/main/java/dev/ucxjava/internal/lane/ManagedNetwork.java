package dev.ucxjava.internal.lane;

import java.time.Duration;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** The managed wire's network: each lane is a connection of its own, that keeps its order. */
public interface ManagedNetwork extends Network {
  /**
   * Takes what arrives, from inside the network's progress. A handle is to be fetched or dropped,
   * now or later, and is 0 if there is nothing to fetch.
   */
  interface Sink {
    /**
     * Gives a whole tag message to a receive that waits for it, or returns false having done
     * nothing.
     */
    boolean deliverAtOnce(Lane.User from, long tag, long address, long size);

    void tagArrived(Lane.User from, long tag, long size, long handle, Arrivals.Standing standing);

    /** The header is valid only during this call. */
    void messageArrived(
        Lane.User from,
        long header,
        int headerSize,
        Arrivals.Standing standing,
        long handle,
        long size);

    /** The part of a region that a peer wants to put to or get from, or null if it may not. */
    @Nullable Transfer accessAsked(
        Lane.User by, long lease, long offset, long size, boolean writes);
  }

  /** A port that admits only those who have its address, and that address. */
  @SuppressWarnings("ArrayRecordComponent")
  record Published(Port port, byte[] address) {}

  /** What a worker's settings ask of its network. */
  @SuppressWarnings("ArrayRecordComponent")
  record Terms(byte[] secret, boolean requireUcx, Duration connectTimeout) {}

  void deliverTo(Sink sink);

  /** The random number by which peers know this network. */
  long number();

  Published publish(Consumer<Port.Client> onClient);

  /** Starts to connect to the network that published that address. */
  Lane connect(byte[] address);

  /** A lane to this network itself, on which what is sent arrives. */
  Lane loop();

  /**
   * Settles a dial of ours by address and that peer's own, which have crossed, so that one lane
   * comes of them. Returns false, having left the client alone, if ours is too far on.
   */
  boolean settleCrossing(Lane dialled, Port.Client client);
}
