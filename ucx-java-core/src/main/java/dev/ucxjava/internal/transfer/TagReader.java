package dev.ucxjava.internal.transfer;

import dev.ucxjava.internal.connection.Connection;
import dev.ucxjava.internal.connection.Connections;
import dev.ucxjava.internal.connection.Failures;
import dev.ucxjava.internal.lane.Arrivals;
import dev.ucxjava.internal.os.NativeMemory;
import org.jspecify.annotations.Nullable;

/**
 * Reads the managed wire's tag messages in their order, whether they came alone or in a {@linkplain
 * BatchWriter batch}. A step gets only as many messages from a batch as it would from the lane, or
 * they would outrun the receives that are posted for them.
 */
public final class TagReader {
  private static final int MESSAGES_PER_STEP = 16;

  private final Arrivals arrivals;
  private final Connections connections;
  private final Mailbox mailbox;
  private final Receiver receiver;

  private @Nullable InboundMessage batch;
  private @Nullable Connection sender;
  private long position;

  public TagReader(Arrivals arrivals, Connections connections, Mailbox mailbox, Receiver receiver) {
    this.arrivals = arrivals;
    this.connections = connections;
    this.mailbox = mailbox;
    this.receiver = receiver;
  }

  /** Takes the tag messages that have come alone, and returns whether there were any. */
  public boolean drain() {
    boolean any = false;
    while (takeOne()) {
      any = true;
    }
    return any;
  }

  /** Whether all that came after a batch must wait for the rest of it. */
  public boolean isWithinBatch() {
    return batch != null;
  }

  /** Takes a batch over, once the tag messages that were sent before it are out of the way. */
  public void beginBatch(Connection from, InboundMessage message) {
    boolean more = true;
    while (more && from.traffic().tagsArrivedAlone() < message.word(1)) {
      more = takeOne();
    }
    batch = message;
    sender = from;
    position = 0;
  }

  /** Reads the step's share of the batch, or all of it. */
  public void readBatch(boolean all) {
    InboundMessage message = batch;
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
        from.end(Failures.violation(from, "it sent a malformed batch"));
      } else {
        position += WireFormat.entryLength(size);
        receiver.arrived(
            from, WireFormat.withoutSender(word), size, Arrivals.Form.BATCHED, entry + Long.BYTES);
      }
    }
    if (position == message.size || from.hasEnded()) {
      batch = null;
      sender = null;
      mailbox.drop(message);
    }
  }

  private boolean takeOne() {
    long handle = arrivals.takeTagged();
    if (handle == 0) {
      return false;
    }
    long wireTag = arrivals.takenTag();
    int id = WireFormat.senderOfTag(wireTag);
    Connection from = connections.withId(id);
    if (from == null || from.hasEnded()) {
      // It comes from a peer that was given up for dead.
      arrivals.drop(Arrivals.Form.TAGGED, handle);
      return true;
    }
    from.traffic().tagArrivedAlone();
    receiver.arrived(
        from,
        WireFormat.withoutSender(wireTag),
        arrivals.takenSize(),
        Arrivals.Form.TAGGED,
        handle);
    return true;
  }
}
