package dev.ucxjava.internal.engine;

import dev.ucxjava.internal.ucx.BufferType;
import java.util.BitSet;
import org.jspecify.annotations.Nullable;

/** Holds each message from its arrival until it is fetched or dropped, and keeps its accounts. */
public final class Mailbox {
  /** Oldest first, the claimed ones too. */
  final Chain<Inbound> held = new Chain<>();

  private final Engine engine;
  private final Spares<Inbound> spares = new Spares<>();
  private final BitSet subscribed = new BitSet();
  private long nextOrder;

  Mailbox(Engine engine) {
    this.engine = engine;
  }

  /** Has the host told of active messages with this id, starting with those that wait. */
  public void subscribe(int id) {
    if (!engine.managed) {
      engine.worker.acceptMessages(id);
    }
    subscribed.set(id);
    for (Inbound message : held.toList()) {
      if (!message.form.hasTag() && !message.claimed && message.label == id) {
        offer(message);
      }
    }
  }

  public boolean isSubscribed(int id) {
    return subscribed.get(id);
  }

  public void unsubscribe(int id) {
    subscribed.clear(id);
  }

  /** Takes back a message that the host has claimed and not touched. */
  public void giveBack(Inbound message) {
    message.claimed = false;
    if (engine.isClosed() || isUnwanted(message.sender)) {
      drop(message);
    } else if (message.form.hasTag()) {
      engine.receiver.match(message, false);
    } else {
      offer(message);
    }
  }

  /** Throws a message away; its sender sees success. */
  public void drop(Inbound message) {
    releaseBytes(message);
    forget(message);
  }

  Inbound blank(Inbound.Form form, long handle, long label, long size) {
    Inbound message = spares.take();
    if (message == null) {
      message = new Inbound();
    }
    if (message.form != form) {
      message.form = form;
    }
    message.handle = handle;
    message.label = label;
    message.size = size;
    message.headerSize = 0;
    message.prefixSize = 0;
    message.claimed = false;
    return message;
  }

  /** Starts to hold a message whose sender, if known, has been counted. */
  void hold(Inbound message, @Nullable Connection sender) {
    message.sender = sender;
    message.order = nextOrder++;
    message.since = engine.now;
    held.add(message.heldNode);
    if (sender != null) {
      sender.heldMessages++;
      sender.flow.held += FlowControl.cost(message.headerSize + message.size);
    }
  }

  /** Hands an active message to the host, or lets it wait for a handler. */
  void offer(Inbound message) {
    if (isSubscribed(message.id())) {
      message.claimed = true;
      engine.host.messageArrived(message);
    } else if (!engine.managed || isUnwanted(message.sender)) {
      // Without credits nothing would bound the wait.
      drop(message);
    }
  }

  /** Lets go of a message whose bytes are dealt with, and returns its credit. */
  void forget(Inbound message) {
    Connection sender = message.sender;
    long bytes = message.headerSize + message.size;
    Matcher.remove(message);
    message.heldNode.unlink();
    message.sender = null;
    message.claimant = null;
    message.request = null;
    message.handle = 0;
    spares.keep(message);
    if (sender != null) {
      sender.heldMessages--;
      sender.flow.held -= FlowControl.cost(bytes);
      engine.protocol.taken(sender, bytes);
      if (message.order == nextOrder - 1) {
        engine.protocol.unblock(sender);
      }
      engine.connections.retireIfSpent(sender);
    }
  }

  /** Drops the messages of that sender that nobody has claimed. */
  void purge(Connection sender) {
    if (sender.heldMessages > 0) {
      for (Inbound message : held.toList()) {
        if (sender.equals(message.sender) && !message.claimed) {
          drop(message);
        }
      }
    }
  }

  /** Gives all bytes back to UCX. A claimed message stays with the host, as an empty shell. */
  void close() {
    for (Inbound message : held.toList()) {
      releaseBytes(message);
      message.heldNode.unlink();
    }
  }

  void dropTagged(long handle) {
    // UCX has no way to drop a tag message but to receive it into nothing.
    NativeCall.start(
            engine,
            "drop of a message",
            null,
            null,
            slot -> engine.worker.receiveTagged(handle, 0, 0, BufferType.HOST, slot))
        .attach(Outcome.IGNORED, 0);
  }

  private void releaseBytes(Inbound message) {
    long handle = message.handle;
    message.handle = 0;
    if (handle != 0 && message.form == Inbound.Form.TAGGED) {
      dropTagged(handle);
    } else if (handle != 0) {
      engine.worker.dropBody(handle);
    }
  }

  static boolean isUnwanted(@Nullable Connection sender) {
    return sender != null && sender.released && sender.hasEnded();
  }
}
