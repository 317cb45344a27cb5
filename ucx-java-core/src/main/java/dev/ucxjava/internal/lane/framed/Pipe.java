package dev.ucxjava.internal.lane.framed;

import dev.ucxjava.DeviceRoute;
import dev.ucxjava.Transport;
import dev.ucxjava.internal.lane.LaneStatus;
import dev.ucxjava.internal.lane.Mapping;
import dev.ucxjava.internal.lane.RemoteMemory;
import dev.ucxjava.internal.lane.Transfer;
import dev.ucxjava.internal.memory.DeviceCopy;
import dev.ucxjava.internal.memory.MemoryOwner;
import dev.ucxjava.internal.memory.NeighbourMemory;
import dev.ucxjava.internal.memory.RangeCopy;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * An ordered stream of bytes to and from one peer, on which a {@link FramedLane} lays its frames.
 * The default methods are for a pipe that can do no more than that.
 */
public interface Pipe {
  /** What {@link #write} returns when the bytes go later, and {@link Ends#written} will say so. */
  long UNDER_WAY = -1;

  long LONGEST_TAGGED = 128;

  /** The lane, as its pipe calls it. */
  interface Ends {
    /** The bytes are valid only during this call. */
    void received(long address, long size);

    /** What {@link #tryWriteTagged} has written: the tag, and so many bytes after it. */
    void receivedTagged(long address, long size);

    /** Whether it has yet to read what it was given, so that the pipe should give no more. */
    boolean isBehind();

    /** How many of the next bytes a pipe may put at the {@link #destination()} itself. */
    long destinationSize();

    long destination();

    /** So many bytes have been put at the {@link #destination()}. */
    void filled(long size);

    /** A write that was under way has ended, or with 0, there is room again. */
    void written(long size);

    void broke(int status, @Nullable String reason);
  }

  /** The body of a message that the pipe moves by itself, once it is asked to. */
  interface Rendezvous {
    long size();

    /** Returns a {@link LaneStatus}. */
    int fetch(Transfer receive);

    void drop();
  }

  /** A neighbour's region on a device. Its owner keeps the memory until this is released. */
  interface PeerDevice {
    /** Returns where that device of ours finds it, or 0 if it cannot. Called at most once. */
    long map(int device);

    /** Starts a copy on that device. */
    DeviceCopy start(RangeCopy copy);

    void release();
  }

  /** How many bytes it likes to be given at once. */
  int chunkSize();

  /** Up to this size a body is copied behind its frame; a larger one is written from its place. */
  long largestCopy();

  /** Whether it may go on reading bytes after it has returned from {@link #write}. */
  default boolean mayKeepBytes() {
    return false;
  }

  /** Writes all of a few bytes within the call, or returns false having written none. */
  default boolean tryWrite(long address, long size) {
    return false;
  }

  /**
   * As {@link #tryWrite}, for a short tag frame in a shorter form. It may use {@link
   * Lane#HEADROOM}.
   */
  default boolean tryWriteTagged(long tag, long address, long size) {
    return false;
  }

  /**
   * Returns how many bytes it took, which is 0 if it is full or broken, or {@link #UNDER_WAY}.
   *
   * @param memory what keeps the bytes valid, which it retains if it may outlast the lane's cut
   * @param more whether further bytes follow at once
   */
  long write(long address, long size, @Nullable MemoryOwner memory, boolean more);

  /** Whether such a body is better moved by {@link #startRendezvous}. */
  default boolean prefersRendezvous(long size, boolean onDevice) {
    return false;
  }

  /** Announces a body ahead of its frame, and returns the send's {@link LaneStatus}. */
  default int startRendezvous(Transfer send) {
    throw new UnsupportedOperationException("this pipe has no rendezvous");
  }

  /** The oldest body that the peer has announced, if any. */
  default @Nullable Rendezvous takeRendezvous() {
    return null;
  }

  /** The peer's memory, if it is on this host. */
  default @Nullable NeighbourMemory neighbour() {
    return null;
  }

  /** What lets the peer reach that memory without messages; nothing if it cannot. */
  default byte[] keyTo(Mapping mapping) {
    return new byte[0];
  }

  /** Null if the key gives no access. */
  default @Nullable RemoteMemory reach(byte[] key, long address, long size) {
    return null;
  }

  /** Null unless the key gives access to a device's memory. */
  default @Nullable PeerDevice reachDevice(byte[] key, long address, long size) {
    return null;
  }

  /** As {@link Lane#hasRunDry}. */
  default boolean hasRunDry() {
    return false;
  }

  default boolean letsWritesOutlive() {
    return false;
  }

  default Optional<DeviceRoute> deviceRoute() {
    return Optional.empty();
  }

  List<Transport> transports();

  /** It calls the lane no more. */
  void close();
}
