package dev.ucxjava;

import dev.ucxjava.internal.engine.Connection;
import dev.ucxjava.internal.engine.Engine;
import dev.ucxjava.internal.engine.Inbound;
import dev.ucxjava.internal.memory.MemoryOwner;
import java.lang.foreign.MemorySegment;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * The active message that a poller is reporting. One object stands for each in turn, so it is valid
 * only during {@link PollHandler#onMessage}.
 */
public final class PolledMessage {
  private final PollerCore core;
  private @Nullable Inbound inbound;
  private @Nullable Connection sender;
  private int id;
  private long size;
  private long correlation;
  private boolean request;
  private boolean answered;

  PolledMessage(PollerCore core) {
    this.core = core;
  }

  /** The id it was sent with. */
  public int id() {
    return id;
  }

  /** Who sent it. Null only on the plain wire, if the sender left out UCX's reply flag. */
  public @Nullable Link sender() {
    return PollerCore.linkOf(sender);
  }

  /** The size of the body, in bytes. */
  public long size() {
    return size;
  }

  /** The size of the header, in bytes. Ask before receiving the body. */
  public int headerSize() {
    return held().headerSize();
  }

  /** Copies the header to that place. Do so before receiving the body. */
  public void copyHeader(MemorySegment target, long offset) {
    held().copyHeader(target, offset);
  }

  /** Receives the body to that place; {@link PollHandler#onReceived} gives the id as the tag. */
  public void receiveInto(MemorySegment into, long offset, long token) {
    Inbound message = held();
    Objects.checkFromIndexSize(offset, size, into.byteSize());
    Engine engine = core.engine;
    MemoryOwner memory = engine.payloads.forReceiving(into, offset, size);
    inbound = null;
    engine
        .receiver
        .fetch(engine.receiver.prepare().into(into, offset, size, memory), message)
        .attach(core.events, token);
  }

  /** Whether it was sent with {@link Endpoint#request}. */
  public boolean isRequest() {
    return request;
  }

  /**
   * Undertakes to answer the request, now or later, and returns what {@link Link#reply} needs. A
   * request whose ticket nobody takes is rejected.
   */
  public long ticket() {
    if (!request) {
      throw new IllegalStateException("the message is no request");
    }
    answered = true;
    return correlation;
  }

  void offer(Inbound message, PollHandler handler) {
    inbound = message;
    sender = message.sender();
    id = message.id();
    size = message.size();
    correlation = message.correlation();
    request = message.isRequest();
    answered = correlation == 0;
    boolean handled = false;
    try {
      handler.onMessage(this);
      handled = true;
    } finally {
      release(handled);
    }
  }

  private void release(boolean handled) {
    Engine engine = core.engine;
    if (inbound != null) {
      engine.mailbox.drop(inbound);
      inbound = null;
    }
    if (!answered && sender != null) {
      if (handled && !request) {
        engine.sender.confirm(sender, correlation);
      } else {
        engine.protocol.refuse(
            sender, correlation, "active message " + id + " was not answered by its handler");
      }
    }
    sender = null;
    request = false;
  }

  private Inbound held() {
    core.enter();
    if (inbound == null) {
      throw new IllegalStateException("the message has already been received or released");
    }
    return inbound;
  }
}
