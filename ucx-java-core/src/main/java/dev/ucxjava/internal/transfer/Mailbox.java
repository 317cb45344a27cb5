package dev.ucxjava.internal.transfer;

import dev.ucxjava.Traffic;
import dev.ucxjava.internal.collections.Chain;
import dev.ucxjava.internal.collections.Spares;
import dev.ucxjava.internal.connection.Clock;
import dev.ucxjava.internal.connection.Connection;
import dev.ucxjava.internal.connection.Credit;
import dev.ucxjava.internal.connection.FlowControl;
import dev.ucxjava.internal.connection.Subscriber;
import dev.ucxjava.internal.connection.TrafficCounter;
import dev.ucxjava.internal.lane.Arrivals;
import dev.ucxjava.internal.lane.Arrivals.Form;
import dev.ucxjava.internal.lane.Arrivals.Standing;
import dev.ucxjava.internal.log.Log;
import dev.ucxjava.internal.memory.Block;
import dev.ucxjava.internal.memory.BufferPool;
import java.util.BitSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.SequencedMap;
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

  /** A peer's messages whose bodies are still with it only for want of window, by their numbers. */
  private record Deferred(SequencedMap<Long, InboundMessage> messages) implements Subscriber {
    @Override
    public void ended() {}
  }

  /** Oldest first, the claimed ones too. */
  final Chain<InboundMessage> held = new Chain<>();

  private final Arrivals arrivals;
  private final Dialect dialect;
  private final Clock clock;
  private final BufferPool pool;
  private final long maxMessageSize;
  private final Reader reader;
  private final Spares<InboundMessage> spares = new Spares<>();
  private final BitSet subscribed = new BitSet();

  /** The requests that wait for a handler or for room, by their senders and correlations. */
  private final TagTable<InboundMessage> cancellable = new TagTable<>();

  private final TrafficCounter arrived = new TrafficCounter();
  private long nextOrder;

  /** Spares a look at the sender's {@link Deferred} while all of them are empty. */
  private int deferredCount;

  Mailbox(
      Arrivals arrivals,
      Dialect dialect,
      Clock clock,
      BufferPool pool,
      long maxMessageSize,
      Reader reader) {
    this.arrivals = arrivals;
    this.dialect = dialect;
    this.clock = clock;
    this.pool = pool;
    this.maxMessageSize = maxMessageSize;
    this.reader = reader;
  }

  /** The credit that a peer's message with that standing is paid from. */
  public static Credit creditOf(Connection sender, Standing standing) {
    return standing == Standing.WHOLE ? sender.flow().window() : sender.flow().envelopes();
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
  public void accept(InboundMessage message, Standing standing) {
    // A connection that has ended since can hold nothing new.
    Connection sender = message.sender == null || message.sender.hasEnded() ? null : message.sender;
    countArrival(sender, message.size);
    hold(message, sender, standing);
    if (message.size > maxMessageSize) {
      Log.warn("Dropped " + message.describe(dialect) + ", over the maxMessageSize");
      drop(message);
    } else {
      offer(message);
    }
    if (standing == Standing.DEFERRED && sender != null) {
      fetchDeferredOf(sender);
    }
  }

  /** The peer no longer waits for the answer to that request. */
  public void cancelArrived(Connection sender, long correlation) {
    sender.owner().requestCancelled(correlation);
    InboundMessage message = cancellable.first(sender.id(), correlation);
    if (message != null && message.wait != null) {
      message.wait.cancel();
    } else if (message != null) {
      drop(message);
    }
  }

  /** The peer has given up the deferred send with that number. It may be too late for that. */
  public void retractionArrived(Connection sender, long number) {
    InboundMessage message = deferredOf(sender).get(number);
    if (message != null && !message.claimed) {
      drop(message);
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

  /** Settles the account of a tag message that never had to wait. */
  static void returnCreditOf(Connection sender, long tag, long size, Standing standing) {
    creditOf(sender, standing).owe(costOf(0, size, WireFormat.isReply(tag), standing));
    sender.returnCredit(true);
  }

  /** What a message costs. Its sender reckons the same. */
  static long costOf(long headerSize, long size, boolean reply, Standing standing) {
    return standing == Standing.WHOLE
        ? Credit.costOf(headerSize + size)
        : reply ? 0 : Credit.costOf(headerSize);
  }

  static boolean isUnwanted(InboundMessage message) {
    return message.sender != null && message.sender.isAbandoned();
  }

  long nextOrder() {
    return nextOrder++;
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
    message.cost = 0;
    return message;
  }

  /** Starts to hold a message whose arrival has been counted. */
  void hold(InboundMessage message, @Nullable Connection sender, Standing standing) {
    enter(message, sender, nextOrder++, null);
    if (sender == null) {
      return;
    }
    message.inWindow = standing == Standing.WHOLE;
    message.cost = costOf(message.wholeHeaderSize, message.size, message.isReply(), standing);
    creditOf(sender, standing).hold(message.cost);
    if (standing == Standing.DEFERRED) {
      message.deferredAs = sender.traffic().messagesArrived();
      deferredOf(sender).put(message.deferredAs, message);
      deferredCount++;
    }
  }

  /** Holds a tag message once more, at its old place. Its credit has gone back already. */
  InboundMessage holdAgain(
      @Nullable Connection sender, long tag, Block block, long size, long order) {
    InboundMessage message = blank(Form.TAGGED, 0, tag, size);
    message.block = block;
    pool.passToKeep(block);
    Chain.Node<InboundMessage> successor = held.head();
    while (successor != null && successor.item.order < order) {
      successor = successor.next();
    }
    enter(message, sender, order, successor);
    return message;
  }

  /** Hands an active message to the reader, or lets it wait for a handler. */
  void offer(InboundMessage message) {
    if (subscribed.get(message.id())) {
      message.bySenderNode.unlink();
      message.claimed = true;
      reader.messageArrived(message);
    } else if (!dialect.hasControl() || isUnwanted(message)) {
      // Without credits nothing would bound the wait.
      drop(message);
    } else {
      var _ = makeCancellable(message);
    }
  }

  void noteWait(InboundMessage message, Fetcher.Wait wait) {
    message.wait = makeCancellable(message) ? wait : null;
  }

  void announceUnmatched(InboundMessage message) {
    reader.unmatched(message.sender, message.label, message.size);
  }

  /**
   * Asks for deferred bodies as far as the window has room. A sender that has run ahead would
   * otherwise cost a round trip for each message.
   */
  void fetchDeferredOf(Connection sender) {
    FlowControl flow = sender.flow();
    var deferred = deferredOf(sender);
    while (!deferred.isEmpty() && flow.window().hasRoom() && sender.isAlive()) {
      InboundMessage message = deferred.firstEntry().getValue();
      undefer(message);
      flow.envelopes().release(message.cost);
      message.inWindow = true;
      message.cost = Credit.costOf(message.wholeHeaderSize + message.size);
      flow.window().holdUnpaid(message.cost);
      arrivals.fetchAhead(message.handle);
    }
  }

  /** Lets go of a message whose bytes are dealt with, and returns its credit. */
  void forget(InboundMessage message) {
    Connection sender = message.heldNode.isLinked() ? message.sender : null;
    Matcher.remove(message);
    undefer(message);
    message.heldNode.unlink();
    message.sender = null;
    message.claimant = null;
    message.request = null;
    message.wait = null;
    message.handle = 0;
    spares.keep(message);
    if (sender != null) {
      creditOf(sender, message.inWindow ? Standing.WHOLE : Standing.OFFERED).release(message.cost);
      if (deferredCount > 0) {
        fetchDeferredOf(sender);
      }
      sender.heldMessageTaken(message.order == nextOrder - 1);
    }
  }

  private void enter(
      InboundMessage message,
      @Nullable Connection sender,
      long order,
      Chain.@Nullable Node<InboundMessage> successor) {
    message.sender = sender;
    message.order = order;
    message.since = clock.now();
    held.addBefore(message.heldNode, successor);
    if (sender != null) {
      sender.flow().addHeldMessages(1);
    }
  }

  void undefer(InboundMessage message) {
    if (message.deferredAs != 0 && message.sender != null) {
      deferredOf(message.sender).remove(message.deferredAs);
      message.deferredAs = 0;
      deferredCount--;
    }
  }

  /** Returns false if it is no request. */
  private boolean makeCancellable(InboundMessage message) {
    Connection sender = message.sender;
    if (sender == null || message.correlation() == 0) {
      return false;
    }
    cancellable.queueFor(sender.id(), message.correlation()).add(message.bySenderNode);
    return true;
  }

  private void releaseBytes(InboundMessage message) {
    long handle = message.handle;
    message.handle = 0;
    if (handle != 0) {
      arrivals.drop(message.form, handle);
    } else if (message.block != null) {
      message.block.release();
      message.block = null;
    }
  }

  private static SequencedMap<Long, InboundMessage> deferredOf(Connection sender) {
    return sender.subscriber(Deferred.class, _ -> new Deferred(new LinkedHashMap<>())).messages;
  }
}
