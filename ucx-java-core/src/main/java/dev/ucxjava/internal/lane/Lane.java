package dev.ucxjava.internal.lane;

import dev.ucxjava.Delivery;
import dev.ucxjava.DeviceRoute;
import dev.ucxjava.Transport;
import java.net.InetSocketAddress;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * How bytes reach one peer. A method that takes a transfer returns a {@link LaneStatus}. For the
 * thread that has the engine. The default methods are for what only one of the wires has.
 */
public interface Lane {
  /** How many bytes before the address of a short send the lane may overwrite. */
  int HEADROOM = 16;

  /** Whoever uses a lane. Its {@code toString} names the peer. */
  interface User {
    /**
     * The lane has broken. It may come from inside any call, and so may only record.
     *
     * @param reason a clause, if more is known than the status says
     */
    void lose(int status, @Nullable String reason);
  }

  void reportTo(User user);

  /** Ends once the lane is set up. No send may be posted before. */
  int awaitReady(Transfer wait);

  /** Sends host bytes only if that can be done within the call, and returns whether it was. */
  boolean trySendTagged(long tag, long address, long size);

  /** Where the next short send has to wait, or null unless the lane gathers them and has room. */
  default @Nullable Gathering gathering() {
    return null;
  }

  /** As {@link #trySendTagged}, for an active message whose body follows its header. */
  default boolean trySendMessage(long header, long headerSize, long size) {
    return false;
  }

  /** Sends a tag message; a synchronous one ends only once the peer has matched it. */
  int sendTagged(Transfer send, long tag, boolean synchronous);

  /** Sends an active message. Like the body, the header must stay valid until it ends. */
  int sendMessage(Transfer send, int id, long header, long headerSize, Delivery delivery);

  /** Whether such a body is better left here until a receive asks for it. */
  default boolean prefersOffer(Transfer send) {
    return false;
  }

  /**
   * Sends a message without its body, which the peer asks for when it has room or a receive. The
   * header is 0 for a tag message.
   */
  default int sendDeferred(Transfer send, long tag, long header, long headerSize) {
    throw new UnsupportedOperationException("this lane has no window");
  }

  /** Appends to the lane's own byte stream. */
  default int sendStream(Transfer send) {
    throw new UnsupportedOperationException("this lane has no stream of its own");
  }

  /** Ends when all that was sent before has left this process. */
  int flush(Transfer flush);

  /** The user has posted a receive, which has or has not found its message. */
  default void receivePosted(boolean matched) {}

  /** Whether the peer can keep a block of ours. For any thread, once it is ready. */
  default boolean sharesMemory() {
    return false;
  }

  /** Whether sends are queuing. Without the engine's lock it is a hint. */
  default boolean isBackedUp() {
    return false;
  }

  /** Whether it is fetching a message that nobody has asked for yet. */
  default boolean isPrefetching() {
    return false;
  }

  /** Tells the peer that this side lives. */
  default void heartbeat() {}

  /** A number that changes for as long as the peer is heard from. */
  default long signsOfLife() {
    return 0;
  }

  /** What the peer's {@link #reach} needs for that memory. */
  default byte[] keyTo(Mapping mapping) {
    return mapping.key();
  }

  /** Gives access to a region of the peer's, under that lease where the wire has them. */
  RemoteMemory reach(byte[] key, long address, long size, long lease);

  /** Whether the peer may still write to our regions, although the lane has been cut. */
  boolean letsWritesOutlive();

  /**
   * Whether the last step has read all that this broken lane had left. False if it cannot tell its
   * own bytes from those of other lanes.
   */
  default boolean hasRunDry() {
    return false;
  }

  /** Closes once the peer has what was sent. It cannot be hurried afterwards. */
  default int close(Transfer close) {
    throw new UnsupportedOperationException("this lane has no close of its own");
  }

  /**
   * Ends the lane now, closed or not. Returns false if {@link #finishCut()} has to follow, once a
   * step has found nothing to do.
   */
  boolean cut();

  default void finishCut() {}

  /** The transports that carry data, the one for messages first; none once it has broken. */
  List<Transport> transports();

  /** Why it does not use the transport that the two sides chose, if it does not. */
  default @Nullable String fallbackReason() {
    return null;
  }

  Optional<DeviceRoute> deviceRoute();

  /** This side's address, if it was made through a listener and is ready. */
  @Nullable InetSocketAddress localAddress();

  @Nullable InetSocketAddress remoteAddress();
}
