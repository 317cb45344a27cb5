package dev.ucxjava.internal.engine;

import dev.ucxjava.internal.engine.WireFormat.Kind;
import dev.ucxjava.internal.ucx.NativeMemory;
import java.lang.foreign.MemorySegment;

/**
 * A message that UCX or a batch took within the call. It is over before anybody sees it and needs
 * no bookkeeping, so one serves a whole engine.
 *
 * <p>Each attempt returns false, having sent nothing, if the message has to take the general way.
 */
final class ShortSend extends Operation {
  /** Fits a slot of a shared-memory queue, which is as much as UCX takes without a request. */
  private static final long LONGEST = WireFormat.LONGEST_ENTRY;

  private final long bytes = NativeMemory.allocateZeroed(LONGEST);

  ShortSend(Engine engine) {
    super(engine);
  }

  boolean tryTagged(Connection to, long tag, MemorySegment data, long offset, long size) {
    if (!mayGo(to, 0, size)) {
      return false;
    }
    if (!to.isBatching()) {
      NativeMemory.write(data, offset, bytes, size);
      if (to.endpoint.trySendTagged(WireFormat.withSender(tag, to.idAtPeer), bytes, size)) {
        to.tagsSent++;
        to.longestTakenAtOnce = Math.max(to.longestTakenAtOnce, size);
        return sent(to, 0, size);
      }
    }
    if (to.batches == null || !to.batches.takes(size)) {
      return false;
    }
    to.batches.add(tag, data, offset, size);
    return sent(to, 0, size);
  }

  /** For the managed wire, whose messages need none of UCX's flags. */
  boolean tryMessage(
      Connection to,
      Kind kind,
      int id,
      long argument,
      MemorySegment header,
      MemorySegment body,
      long offset,
      long size) {
    long headerSize = kind.prefixSize() + header.byteSize();
    if (!engine.managed || to.isBatching() || !mayGo(to, headerSize, size)) {
      return false;
    }
    WireFormat.putPrefix(bytes, kind, id, to.idAtPeer, argument);
    NativeMemory.write(header, 0, bytes + kind.prefixSize(), header.byteSize());
    NativeMemory.write(body, offset, bytes + headerSize, size);
    return to.endpoint.trySendMessage(
            WireFormat.MESSAGE_ID, bytes, headerSize, bytes + headerSize, size)
        && sent(to, headerSize, size);
  }

  void close() {
    NativeMemory.free(bytes);
  }

  @Override
  String describe() {
    return "short send to " + connection;
  }

  private boolean mayGo(Connection to, long headerSize, long size) {
    return headerSize + size <= LONGEST
        && to.admits(size, engine.sendQueueLimit)
        && to.flow.mayPost();
  }

  private boolean sent(Connection to, long headerSize, long size) {
    to.countSent(headerSize, size);
    concern(to);
    return true;
  }
}
