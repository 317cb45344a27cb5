package dev.ucxjava.internal.engine;

import dev.ucxjava.internal.ucx.NativeMemory;
import java.lang.foreign.MemorySegment;

/**
 * A tag message that UCX took within the call. It is over before anybody sees it and needs no
 * bookkeeping, so one serves a whole engine.
 */
final class ShortSend extends Operation {
  /** Fits a slot of a shared-memory queue, which is as much as UCX takes without a request. */
  private static final long LONGEST = 88;

  private final long bytes = NativeMemory.allocateZeroed(LONGEST);

  ShortSend(Engine engine) {
    super(engine);
  }

  /** Returns false, having sent nothing, if the message has to take the general way. */
  boolean trySend(Connection to, long tag, MemorySegment data, long offset, long size) {
    if (size > Math.min(LONGEST, to.peerMaxMessageSize)
        || !to.takesSends()
        || !to.flow.mayPost()
        || to.flow.queuedBytes >= engine.sendQueueLimit) {
      return false;
    }
    if (size > 0) {
      NativeMemory.write(data, offset, bytes, size);
    }
    if (!to.endpoint.trySendTagged(WireFormat.withSender(tag, to.idAtPeer), bytes, size)) {
      return false;
    }
    to.countSent(0, size);
    concern(to);
    return true;
  }

  void close() {
    NativeMemory.free(bytes);
  }

  @Override
  String describe() {
    return "short send to " + connection;
  }
}
