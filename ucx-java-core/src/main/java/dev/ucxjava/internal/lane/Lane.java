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
 * thread that has the engine.
 */
public interface Lane {
  /** Whoever uses a lane. Its {@code toString} names the peer. */
  interface User {
    /** The lane has broken. It may come from inside any call, and so may only record. */
    void lose(int status);
  }

  void reportTo(User user);

  /** Ends once the lane is set up. No send may be posted before. */
  int awaitReady(Transfer wait);

  /** Says that the connection has opened, and will now carry data. */
  void opened();

  /** Sends host bytes only if that can be done within the call, and returns whether it was. */
  boolean trySendTagged(long tag, long address, long size);

  /** As {@link #trySendTagged}, for an active message that is not traced to its lane. */
  boolean trySendMessage(int id, long header, long headerSize, long address, long size);

  /** Sends a tag message; a synchronous one ends only once the peer has matched it. */
  int sendTagged(Transfer send, long tag, boolean synchronous);

  /**
   * Sends an active message. Like the body, the header must stay valid until it ends.
   *
   * @param traced whether the peer is to learn which of its lanes it came on
   */
  int sendMessage(
      Transfer send, int id, long header, long headerSize, Delivery delivery, boolean traced);

  /** Appends to the lane's own byte stream. */
  int sendStream(Transfer send);

  /** Ends when all that has completed has left this process, and every put has arrived. */
  int flush(Transfer flush);

  /** Gives access to the peer's memory at that address. The lane must be ready. */
  RemoteMemory reach(byte[] key, long address);

  /** Whether the peer may still write to our regions after a cut, until the network is gone. */
  boolean letsWritesOutlive();

  /** Closes once the peer has what was sent. It cannot be hurried afterwards. */
  int close(Transfer close);

  /**
   * Ends the lane now, closed or not. Returns false if {@link #finishCut()} has to follow, once a
   * step has found nothing to do.
   */
  boolean cut(boolean failed);

  void finishCut();

  /** The transports that carry data, the one for messages first; none once it has broken. */
  List<Transport> transports();

  Optional<DeviceRoute> deviceRoute();

  /** This side's address, if it was made through a listener and has opened. */
  @Nullable InetSocketAddress localAddress();

  @Nullable InetSocketAddress remoteAddress();
}
