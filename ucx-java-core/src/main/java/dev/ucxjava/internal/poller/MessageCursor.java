package dev.ucxjava.internal.poller;

import dev.ucxjava.internal.memory.MemoryOwner;
import dev.ucxjava.internal.transfer.InboundMessage;
import dev.ucxjava.internal.transfer.Receiver;
import dev.ucxjava.internal.transfer.ReplyDebt;
import dev.ucxjava.internal.transfer.Transfers;
import java.lang.foreign.MemorySegment;
import java.util.Objects;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** The active message that a poller is reporting. One object stands for each in turn. */
public final class MessageCursor {
  private final PollerCore poller;
  private final Transfers transfers;
  private final ReplyDebt debt;
  private @Nullable InboundMessage inbound;
  private boolean reporting;
  private long size;

  public MessageCursor(PollerCore poller) {
    this.poller = poller;
    this.transfers = poller.transfers;
    this.debt = new ReplyDebt(transfers);
  }

  /** Stands for the event's message while the user's code runs, and then releases it. */
  public <H> void report(PollEvent event, H handler, Consumer<H> call) {
    InboundMessage message = (InboundMessage) Objects.requireNonNull(event.takeDetail());
    inbound = message;
    size = message.size();
    debt.incur(message);
    reporting = true;
    boolean handled = false;
    try {
      call.accept(handler);
      handled = true;
    } finally {
      reporting = false;
      if (inbound != null) {
        transfers.mailbox().drop(inbound);
        inbound = null;
      }
      debt.settle(!handled);
    }
  }

  public int id() {
    return debt.id();
  }

  public @Nullable LinkCore sender() {
    return reporting ? LinkCore.of(debt.sender()) : null;
  }

  public long size() {
    return size;
  }

  public boolean isRequest() {
    return reporting && debt.isRequest();
  }

  public int headerSize() {
    return held().headerSize();
  }

  public void copyHeader(MemorySegment target, long offset) {
    held().copyHeader(target, offset);
  }

  public void receiveInto(MemorySegment into, long offset, long token) {
    InboundMessage message = held();
    Objects.checkFromIndexSize(offset, size, into.byteSize());
    MemoryOwner memory = transfers.payloads().forReceiving(into, offset, size);
    inbound = null;
    Receiver receiver = transfers.receiver();
    receiver
        .fetch(receiver.prepare().into(into, offset, size, memory), message)
        .attach(poller.events, token);
  }

  /** Leaves the reply to the user, and returns what {@link LinkCore#reply} needs for it. */
  public long ticket() {
    if (!isRequest()) {
      throw new IllegalStateException("the message is no request");
    }
    return debt.passOn();
  }

  private InboundMessage held() {
    poller.enter();
    if (inbound == null) {
      throw new IllegalStateException("the message has already been received or released");
    }
    return inbound;
  }
}
