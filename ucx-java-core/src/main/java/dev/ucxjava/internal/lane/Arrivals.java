package dev.ucxjava.internal.lane;

import java.lang.foreign.MemorySegment;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** The messages that come in on all lanes of a network. For the thread that has the engine. */
public interface Arrivals {
  /** Where the bytes of a message are, and so what its handle means. */
  enum Form {
    /** The network has a tag message's bytes, or will fetch them. */
    TAGGED,
    /** A tag message out of a batch. The handle is the address of its bytes. */
    BATCHED,
    /** An active message whose body is here. The handle is its address. */
    EAGER,
    /** An active message whose body is still with the sender. */
    RENDEZVOUS;

    public boolean hasTag() {
      return this == TAGGED || this == BATCHED;
    }
  }

  /** Takes active messages, from inside the network's progress. It may only record. */
  interface MessageSink {
    /**
     * The header is valid only during this call. The handle is to be fetched or dropped later.
     *
     * @param trace what {@link #tracedUser} needs, or 0
     */
    void arrived(
        int id,
        MemorySegment memory,
        long headerOffset,
        int headerSize,
        Form form,
        long handle,
        long size,
        long trace);
  }

  /** Takes the fragments of one lane's stream, in order. */
  interface StreamSink {
    /** The bytes are valid only during this call. */
    void arrived(MemorySegment memory, long offset, long size);

    /** No more are there for now. */
    void caughtUp();
  }

  void recordWith(MessageSink sink);

  /** Has the active messages with that id recorded from now on. */
  void acceptMessages(int id);

  /** The user of the lane that a traced message came on, unless that has been cut. */
  Lane.@Nullable User tracedUser(long trace);

  /** Takes the oldest tag message, and returns its handle, or 0 if there is none. */
  long takeTagged();

  long takenTag();

  long takenSize();

  /** Passes on what has come of the lanes' streams, and returns whether there was any. */
  boolean drainStreams(Function<Lane.User, StreamSink> sinks);

  /**
   * Brings a message's bytes to the transfer's memory, and returns a {@link LaneStatus}. The handle
   * is 0 if there are none.
   */
  int fetch(Transfer receive, Form form, long handle, @Nullable Lane from);

  /** Throws a message away; its sender sees success. */
  void drop(Form form, long handle);

  /** Copies between host and device memory, and returns whether it could. */
  boolean copyOnDevice(long from, long to, long size);
}
