package dev.ucxjava.internal.engine;

import dev.ucxjava.internal.ucx.NativeMemory;
import org.jspecify.annotations.Nullable;

/**
 * Takes a {@linkplain BatchWriter batch} apart. A step gets only as many messages from it as it
 * would from UCX, or they would outrun the receives that are posted for them.
 */
final class BatchReader {
  private static final int MESSAGES_PER_STEP = 16;

  private final Engine engine;
  private @Nullable Inbound batch;
  private @Nullable Connection sender;
  private long position;

  BatchReader(Engine engine) {
    this.engine = engine;
  }

  /** Whether all that came after a batch must wait for the rest of it. */
  boolean isReading() {
    return batch != null;
  }

  /** Takes the message over, once the tag messages that were sent before it are out of the way. */
  void begin(Connection from, Inbound message) {
    engine.receiver.drainUpTo(from, message.words[1]);
    batch = message;
    sender = from;
    position = 0;
  }

  /** Reads the step's share, or all of it. */
  void read(boolean all) {
    Inbound message = batch;
    Connection from = sender;
    if (message == null || from == null) {
      return;
    }
    int most = all ? Integer.MAX_VALUE : MESSAGES_PER_STEP;
    for (int i = 0; i < most && position < message.size && !from.hasEnded(); i++) {
      long entry = message.handle + position;
      long left = message.size - position;
      long word = left < Long.BYTES ? -1 : NativeMemory.getLong(entry);
      long size = WireFormat.sizeOfEntry(word);
      if (size > WireFormat.LONGEST_ENTRY || WireFormat.entryLength(size) > left) {
        engine.connections.end(from, Failures.violation(from, "it sent a malformed batch"));
      } else {
        position += WireFormat.entryLength(size);
        engine.receiver.arrived(
            from, WireFormat.withoutSender(word), size, Inbound.Form.BATCHED, entry + Long.BYTES);
      }
    }
    if (position == message.size || from.hasEnded()) {
      batch = null;
      sender = null;
      engine.mailbox.drop(message);
    }
  }
}
