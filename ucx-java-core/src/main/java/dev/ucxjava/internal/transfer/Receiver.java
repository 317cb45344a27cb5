package dev.ucxjava.internal.transfer;

import dev.ucxjava.EndpointClosedException;
import dev.ucxjava.MessageTooLargeException;
import dev.ucxjava.MessageTruncatedException;
import dev.ucxjava.UcxException;
import dev.ucxjava.UcxStatus;
import dev.ucxjava.internal.collections.Chain;
import dev.ucxjava.internal.collections.Spares;
import dev.ucxjava.internal.connection.Connection;
import dev.ucxjava.internal.connection.Operation;
import dev.ucxjava.internal.connection.Operations;
import dev.ucxjava.internal.connection.Settings;
import dev.ucxjava.internal.lane.Arrivals;
import dev.ucxjava.internal.lane.Arrivals.Form;
import dev.ucxjava.internal.lane.LaneStatus;
import dev.ucxjava.internal.log.Log;
import dev.ucxjava.internal.memory.Block;
import dev.ucxjava.internal.memory.BufferPool;
import java.time.Duration;
import org.jspecify.annotations.Nullable;

/** The way in: starts receives, brings them together with messages, and fetches the bytes. */
public final class Receiver {
  private final Operations operations;
  private final Arrivals arrivals;
  private final Dialect dialect;
  private final Mailbox mailbox;
  private final BufferPool pool;
  private final long maxMessageSize;
  private final Duration peerTimeout;
  private final Matcher matcher;
  private final Spares<ReceiveOperation> spares = new Spares<>();

  public Receiver(
      Operations operations,
      Arrivals arrivals,
      Dialect dialect,
      Mailbox mailbox,
      BufferPool pool,
      Settings settings) {
    this.operations = operations;
    this.arrivals = arrivals;
    this.dialect = dialect;
    this.mailbox = mailbox;
    this.pool = pool;
    this.maxMessageSize = settings.maxMessageSize();
    this.peerTimeout = settings.peerTimeout();
    this.matcher = new Matcher(mailbox.held);
  }

  /** A receive that must go to {@link #post}, {@link #fetch} or {@link Requests#send}. */
  public ReceiveOperation prepare() {
    ReceiveOperation receive = spares.take();
    if (receive == null) {
      receive = new ReceiveOperation(operations, dialect, spares);
    }
    receive.reset();
    return receive;
  }

  /** Starts a receive of a tag message from that connection, or from any if it is null. */
  public ReceiveOperation post(
      ReceiveOperation receive, @Nullable Connection source, long tag, long mask) {
    receive.await(source, tag, mask);
    if (operations.isClosed()) {
      return failAsClosed(receive);
    }
    InboundMessage message = matcher.messageFor(receive.sender(), tag, mask);
    if (message != null) {
      Matcher.remove(message);
      take(receive, message);
    } else if (source != null && source.isExhausted()) {
      receive.finish(source.cutShort(receive.describe()));
    } else {
      matcher.add(receive);
      receive.enlist();
    }
    return receive;
  }

  /** Starts to fetch a message that a driver has claimed, and that is no longer its own after. */
  public ReceiveOperation fetch(ReceiveOperation receive, InboundMessage message) {
    receive.await(message.claimant, message.label, ReceiveOperation.EXACT);
    if (operations.isClosed()) {
      receive.match(message.sender, message.label, message.size, message.form);
      return failAsClosed(receive);
    }
    if (message.request != null) {
      receive.follow(message.request);
    }
    take(receive, message);
    return receive;
  }

  /** Takes back a message that a driver has claimed and not touched. */
  public void giveBack(InboundMessage message) {
    message.claimed = false;
    if (operations.isClosed() || Mailbox.isUnwanted(message)) {
      mailbox.drop(message);
    } else if (message.form.hasTag()) {
      match(message, false);
    } else {
      mailbox.offer(message);
    }
  }

  /** The message that such a receive would get now. It stays queued. */
  public @Nullable InboundMessage peek(@Nullable Connection source, long tag, long mask) {
    return operations.isClosed() ? null : matcher.messageFor(dialect.asSender(source), tag, mask);
  }

  /** Withdraws the unmatched receive that has the token, and returns whether there was one. */
  public boolean cancel(@Nullable Connection source, long token) {
    Chain<Operation> pending = operations.pendingOn(source);
    for (Chain.Node<Operation> node = pending.head(); node != null; node = node.next()) {
      if (node.item instanceof ReceiveOperation receive
          && !receive.isMatched()
          && receive.token() == token) {
        return receive.withdraw();
      }
    }
    return false;
  }

  /** A tag message has come. */
  public void arrived(@Nullable Connection sender, long tag, long size, long handle) {
    mailbox.countArrival(sender, size);
    ReceiveOperation receive = usableReceiveFor(sender, tag);
    if (receive != null
        && !receive.isClaim()
        && size <= Math.min(receive.capacity(), maxMessageSize)) {
      // The usual case needs no record of the message.
      receive.match(sender, tag, size, Form.TAGGED);
      if (provideMemory(receive)) {
        transfer(receive, Form.TAGGED, handle);
      } else {
        arrivals.drop(Form.TAGGED, handle);
      }
      if (sender != null) {
        sender.messageTaken(size, true);
      }
      return;
    }
    InboundMessage message = mailbox.blank(Form.TAGGED, handle, tag, size);
    mailbox.hold(message, sender);
    if (size > maxMessageSize) {
      refuseOversized(receive, message);
    } else {
      match(message, true);
    }
  }

  /** Fails the receive that waits for that tag, if one does. */
  void failWaiting(Connection from, long tag, UcxException failure) {
    ReceiveOperation receive = matcher.receiveFor(from, tag);
    if (receive != null) {
      receive.finish(failure);
    }
  }

  /** Gives a held tag message to a receive, or queues it. */
  private void match(InboundMessage message, boolean newest) {
    ReceiveOperation receive = usableReceiveFor(message.sender, message.label);
    if (receive != null) {
      take(receive, message);
    } else if (Mailbox.isUnwanted(message)
        || (message.sender != null && WireFormat.isReply(message.label))) {
      mailbox.drop(message);
    } else {
      matcher.add(message, newest);
      mailbox.announceUnmatched(message);
    }
  }

  /** The oldest receive for such a message; those whose memory was closed meanwhile fail. */
  private @Nullable ReceiveOperation usableReceiveFor(@Nullable Connection sender, long tag) {
    ReceiveOperation receive = matcher.receiveFor(sender, tag);
    while (receive != null && receive.hasLostItsMemory()) {
      receive.finish(
          new UcxException(
              receive.describe() + " failed: the segment's arena was closed",
              UcxStatus.INVALID_ADDRESS));
      receive = matcher.receiveFor(sender, tag);
    }
    return receive;
  }

  private void take(ReceiveOperation receive, InboundMessage message) {
    receive.match(message.sender, message.label, message.size, message.form);
    if (receive.isClaim()) {
      receive.finishAsClaim(message);
    } else if (message.size > receive.capacity()) {
      mailbox.drop(message);
      receive.finish(
          new MessageTruncatedException(receive.describe(), receive.size(), receive.capacity()));
    } else if (receive.memory() == null && adoptBytes(receive, message)) {
      receive.posted(LaneStatus.OK);
      mailbox.forget(message);
    } else if (provideMemory(receive)) {
      transfer(receive, message.form, message.handle);
      mailbox.forget(message);
    } else {
      mailbox.drop(message);
    }
  }

  /** Gives a receive the block that holds the whole message, if one does. */
  private boolean adoptBytes(ReceiveOperation receive, InboundMessage message) {
    Block kept = arrivals.adopt(message.handle);
    if (kept != null) {
      receive.useBlock(kept);
    }
    return kept != null;
  }

  /** Gives a receive that has no memory a block, or fails it. */
  private boolean provideMemory(ReceiveOperation receive) {
    if (receive.memory() != null) {
      return true;
    }
    try {
      receive.useBlock(pool.take(receive.size()));
      return true;
    } catch (OutOfMemoryError e) {
      receive.finish(
          new UcxException(
              receive.describe() + " failed: " + e.getMessage() + "; set maxMessageSize",
              UcxStatus.NO_MEMORY));
      return false;
    }
  }

  private void transfer(ReceiveOperation receive, Form form, long handle) {
    Connection from = receive.connection();
    int status = arrivals.fetch(receive, form, handle, from == null ? null : from.lane());
    if (LaneStatus.isPending(status)) {
      watch(receive, from);
    }
    receive.posted(status);
  }

  private void watch(ReceiveOperation receive, @Nullable Connection from) {
    if (from != null) {
      receive.beginFetch(from);
    }
    Duration timeout =
        from != null && from.hasEnded()
            ? Connection.GRACE
            : dialect.fetchTimeout(receive.size(), peerTimeout);
    if (timeout != null) {
      receive.giveUpAt(operations.clock().after(timeout));
    }
  }

  private void refuseOversized(@Nullable ReceiveOperation receive, InboundMessage message) {
    String reason =
        "a message of "
            + message.describe(dialect)
            + " is over the maxMessageSize of "
            + maxMessageSize;
    mailbox.drop(message);
    if (receive == null) {
      Log.warn("Dropped: " + reason);
    } else {
      receive.finish(new MessageTooLargeException(reason));
    }
  }

  private static ReceiveOperation failAsClosed(ReceiveOperation receive) {
    receive.finish(
        new EndpointClosedException(receive.describe() + " failed: the worker is closed"));
    return receive;
  }
}
