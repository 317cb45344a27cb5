package dev.ucxjava.internal.lane;

import java.lang.foreign.MemorySegment;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** The plain wire's network, whose messages come to all of it and not to a lane. */
public interface PlainNetwork extends Network {
  /** Takes active messages, from inside the network's progress. It may only record. */
  interface MessageSink {
    /**
     * The header is valid only during this call. The handle is to be fetched or dropped later.
     *
     * @param from the user of the lane that it came on, if its sender had that told
     * @return whether it keeps the handle
     */
    boolean arrived(
        Lane.@Nullable User from,
        int id,
        long header,
        int headerSize,
        Arrivals.Form form,
        long handle,
        long size);
  }

  /** Takes tag messages. The handle is to be fetched or dropped. */
  interface TagSink {
    void arrived(long tag, long size, long handle);
  }

  /** Takes the fragments of one lane's stream, in order. */
  interface StreamSink {
    /** The bytes are valid only during this call. */
    void arrived(MemorySegment memory, long offset, long size);

    /** No more are there for now. */
    void caughtUp();
  }

  void recordWith(MessageSink sink);

  /** Passes on the tag messages that have come, and returns whether there were any. */
  boolean drainTags(TagSink sink);

  /** Passes on what has come of the lanes' streams, and returns whether there was any. */
  boolean drainStreams(Function<Lane.User, StreamSink> sinks);

  /** The bytes by which another such network can {@link #connect(byte[])} to this one. */
  byte[] address();

  Lane connect(byte[] address);
}
