package dev.ucxjava.internal.transfer;

import dev.ucxjava.Traffic;
import dev.ucxjava.internal.collections.Chain;
import dev.ucxjava.internal.collections.Spares;
import dev.ucxjava.internal.connection.Clock;
import dev.ucxjava.internal.connection.Connection;
import dev.ucxjava.internal.connection.TrafficCounter;
import dev.ucxjava.internal.lane.Arrivals;
import dev.ucxjava.internal.lane.Arrivals.Form;
import dev.ucxjava.internal.log.Log;
import java.util.BitSet;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Holds each message from its arrival until it is fetched or dropped, and keeps its accounts. */
public final class Mailbox {
  /** Whoever drives the engine. It is called from inside that, so it may only record. */
  public interface Reader {
    /** An active message with a subscribed id has arrived. It must be fetched or dropped. */
    void messageArrived(InboundMessage message);

    /** A tag message has arrived that no receive was waiting for. */
    default void unmatched(@Nullable Connection sender, long tag, long size) {}
  }

  /** Oldest first, the claimed ones too. */
  final Chain<InboundMessage> held = new Chain<>();

  private final Arrivals arrivals;
  private final Dialect dialect;
  private final Clock clock;
  private final long maxMessageSize;
  private final Reader reader;

  private final Spares<InboundMessage> spares = new Spares<>();
  private final BitSet subscribed = new BitSet();
  private final TrafficCounter arrived = new TrafficCounter();
  private long nextOrder;

  public Mailbox(
      Arrivals arrivals, Dialect dialect, Clock clock, long maxMessageSize, Reader reader) {
    this.arrivals = arrivals;
    this.dialect = dialect;
    this.clock = clock;
    this.maxMessageSize = maxMessageSize;
    this.reader = reader;
  }

  /**
   * Has the reader told of active messages with this id, starting with those that wait.
   *
   * @throws IllegalStateException if the id is taken
   */
  public void subscribe(int id) {
    requireFree(id);
    arrivals.acceptMessages(id);
    subscribed.set(id);
    for (InboundMessage message : held.toList()) {
      if (!message.form.hasTag() && !message.claimed && message.label == id) {
        offer(message);
      }
    }
  }

  public void requireFree(int id) {
    if (subscribed.get(id)) {
      throw new IllegalStateException(
          "active message id "
              + id
              + " is accepted already, and has a handler; close its registration or cancel its subscription first");
    }
  }

  public void unsubscribe(int id) {
    subscribed.clear(id);
  }

  /** A record of an active message that has arrived. It must be accepted or dropped. */
  public InboundMessage describe(
      @Nullable Connection sender,
      int id,
      long header,
      int headerSize,
      Form form,
      long handle,
      long size) {
    InboundMessage message = blank(form, handle, id, size);
    message.readHeader(header, headerSize);
    message.sender = sender;
    return message;
  }

  /** Takes in an active message of the user's. */
  public void accept(InboundMessage message) {
    // A connection that has ended since can hold nothing new.
    Connection sender = message.sender == null || message.sender.hasEnded() ? null : message.sender;
    countArrival(sender, message.size);
    hold(message, sender);
    if (message.size > maxMessageSize) {
      Log.warn("Dropped " + message.describe(dialect) + ", over the maxMessageSize");
      drop(message);
    } else {
      offer(message);
    }
  }

  /** Throws a message away; its sender sees success. */
  public void drop(InboundMessage message) {
    releaseBytes(message);
    forget(message);
  }

  /** Drops the messages of that sender that nobody has claimed. */
  public void dropAllOf(Connection sender) {
    if (sender.flow().heldMessages() > 0) {
      for (InboundMessage message : held.toList()) {
        if (sender.equals(message.sender) && !message.claimed) {
          drop(message);
        }
      }
    }
  }

  public void countArrival(@Nullable Connection sender, long size) {
    arrived.arrived(size);
    if (sender != null) {
      sender.traffic().arrived(size);
    }
  }

  /** All that has arrived, whoever sent it. */
  public Traffic arrived() {
    return arrived.snapshot();
  }

  public List<InboundMessage> held() {
    return held.toList();
  }

  public int size() {
    return held.size();
  }

  /** Gives all bytes back to the network. A claimed message stays with its driver, as a shell. */
  public void close() {
    for (InboundMessage message : held.toList()) {
      releaseBytes(message);
      message.heldNode.unlink();
    }
  }

  InboundMessage blank(Form form, long handle, long label, long size) {
    InboundMessage message = spares.take();
    if (message == null) {
      message = new InboundMessage();
    }
    if (message.form != form) {
      message.form = form;
    }
    message.handle = handle;
    message.label = label;
    message.size = size;
    message.wholeHeaderSize = 0;
    message.prefixSize = 0;
    message.claimed = false;
    return message;
  }

  /** Starts to hold a message whose arrival has been counted. */
  void hold(InboundMessage message, @Nullable Connection sender) {
    message.sender = sender;
    message.order = nextOrder++;
    message.since = clock.now();
    held.add(message.heldNode);
    if (sender != null) {
      sender.flow().hold(message.wholeHeaderSize + message.size);
    }
  }

  /** Hands an active message to the reader, or lets it wait for a handler. */
  void offer(InboundMessage message) {
    if (subscribed.get(message.id())) {
      message.claimed = true;
      reader.messageArrived(message);
    } else if (!dialect.hasControl() || isUnwanted(message)) {
      // Without credits nothing would bound the wait.
      drop(message);
    }
  }

  void announceUnmatched(InboundMessage message) {
    reader.unmatched(message.sender, message.label, message.size);
  }

  /** Lets go of a message whose bytes are dealt with, and returns its credit. */
  void forget(InboundMessage message) {
    Connection sender = message.heldNode.isLinked() ? message.sender : null;
    Matcher.remove(message);
    message.heldNode.unlink();
    message.sender = null;
    message.claimant = null;
    message.request = null;
    message.handle = 0;
    spares.keep(message);
    if (sender != null) {
      sender.heldMessageTaken(
          message.wholeHeaderSize + message.size, message.order == nextOrder - 1);
    }
  }

  static boolean isUnwanted(InboundMessage message) {
    return message.sender != null && message.sender.isAbandoned();
  }

  private void releaseBytes(InboundMessage message) {
    long handle = message.handle;
    message.handle = 0;
    if (handle != 0) {
      arrivals.drop(message.form, handle);
    }
  }
}
