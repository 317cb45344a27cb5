package dev.ucxjava.internal.transfer;

import dev.ucxjava.EndpointClosedException;
import dev.ucxjava.MessageTooLargeException;
import dev.ucxjava.UcxException;
import dev.ucxjava.UcxStatus;
import dev.ucxjava.internal.collections.Chain;
import dev.ucxjava.internal.collections.Spares;
import dev.ucxjava.internal.connection.Connection;
import dev.ucxjava.internal.connection.Credit;
import dev.ucxjava.internal.connection.Operation;
import dev.ucxjava.internal.connection.Operations;
import dev.ucxjava.internal.lane.Arrivals.Form;
import dev.ucxjava.internal.lane.Arrivals.Standing;
import dev.ucxjava.internal.log.Log;
import dev.ucxjava.internal.memory.Block;
import dev.ucxjava.internal.os.NativeMemory;
import java.lang.foreign.MemorySegment;
import org.jspecify.annotations.Nullable;

/** The way in: starts receives, and brings them together with messages. */
public final class Receiver {
  private final Operations operations;
  private final Dialect dialect;
  private final Mailbox mailbox;
  private final Fetcher fetcher;
  private final Sender sender;
  private final long maxMessageSize;
  private final Matcher matcher;
  private final Spares<ReceiveOperation> spares = new Spares<>();

  Receiver(
      Operations operations,
      Dialect dialect,
      Mailbox mailbox,
      Fetcher fetcher,
      Sender sender,
      long maxMessageSize) {
    this.operations = operations;
    this.dialect = dialect;
    this.mailbox = mailbox;
    this.fetcher = fetcher;
    this.sender = sender;
    this.maxMessageSize = maxMessageSize;
    this.matcher = new Matcher(mailbox.held);
  }

  /** A receive that must go to {@link #post}, {@link #fetch} or {@link Requests#send}. */
  public ReceiveOperation prepare() {
    ReceiveOperation receive = spares.take();
    if (receive == null) {
      receive = new ReceiveOperation(operations, dialect, this);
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
      fetcher.take(receive, message);
    } else if (source != null && source.isExhausted()) {
      receive.finish(source.cutShort(receive));
    } else {
      matcher.add(receive);
      receive.enlist();
    }
    return receive;
  }

  /**
   * As {@link #post}, for a call of the user's. Its lane leaves messages unread for one who takes
   * them a receive at a time, which spares holding each.
   */
  public ReceiveOperation postAndRead(
      ReceiveOperation receive, @Nullable Connection source, long tag, long mask) {
    post(receive, source, tag, mask);
    if (source != null) {
      source.lane().receivePosted(receive.isMatched());
    }
    return receive;
  }

  /** Starts to fetch a message that a driver has claimed, and that is no longer its own after. */
  public ReceiveOperation fetch(ReceiveOperation receive, InboundMessage message) {
    receive.await(message.claimant, message.label, ReceiveOperation.EXACT);
    if (operations.isClosed()) {
      receive.match(message.sender, message.label, message.size, message.form, message.order);
      return failAsClosed(receive);
    }
    if (message.request != null) {
      receive.follow(message.request);
    }
    fetcher.take(receive, message);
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

  /**
   * Queues a tag message again that has been received into the block, and takes that over.
   *
   * @param order its {@linkplain ReceiveOperation#messageOrder() place} among the arrivals
   */
  public void putBack(@Nullable Connection from, long tag, Block block, long size, long order) {
    giveBack(mailbox.holdAgain(from, tag, block, size, order));
  }

  /** The message that such a receive would get now. It stays queued. */
  public @Nullable InboundMessage peek(@Nullable Connection source, long tag, long mask) {
    return operations.isClosed() ? null : matcher.messageFor(dialect.asSender(source), tag, mask);
  }

  /** Withdraws the receive that has the token, if its bytes are not on their way. */
  public boolean cancel(@Nullable Connection source, long token) {
    Chain<Operation> pending = operations.pendingOn(source);
    for (Chain.Node<Operation> node = pending.head(); node != null; node = node.next()) {
      if (node.item instanceof ReceiveOperation receive
          && receive.isWaiting()
          && receive.token() == token) {
        return receive.withdraw();
      }
    }
    return false;
  }

  /** The usual case, in one step: bytes that are here, for a receive into host memory. */
  public boolean deliverAtOnce(Connection from, long tag, long address, long size) {
    ReceiveOperation receive = matcher.receiveFor(from, tag);
    if (receive == null
        || size > maxMessageSize
        || !receive.takesCopyOf(size)
        || !fetcher.findsMemoryAtOnce(receive, size, 0)) {
      return false;
    }
    NativeMemory.copy(address, receive.address(), size);
    mailbox.countArrival(from, size);
    receive.match(from, tag, size, Form.TAGGED, mailbox.nextOrder());
    receive.finish(null);
    from.flow().window().owe(Credit.costOf(size));
    from.returnCredit(true);
    return true;
  }

  /** A tag message has come. */
  public void arrived(
      @Nullable Connection from, long tag, long size, long handle, Standing standing) {
    mailbox.countArrival(from, size);
    ReceiveOperation receive = usableReceiveFor(from, tag);
    if (receive != null
        && !receive.isClaim()
        && size <= Math.min(receive.capacity(), maxMessageSize)
        && fetcher.findsMemoryAtOnce(receive, size, handle)) {
      // It needs no record.
      receive.match(from, tag, size, Form.TAGGED, mailbox.nextOrder());
      fetcher.transfer(receive, Form.TAGGED, handle);
      if (from != null) {
        Mailbox.returnCreditOf(from, tag, size, standing);
      }
      return;
    }
    InboundMessage message = mailbox.blank(Form.TAGGED, handle, tag, size);
    mailbox.hold(message, from, standing);
    if (size > maxMessageSize) {
      refuseOversized(receive, message);
    } else {
      match(message, true);
    }
    if (standing == Standing.DEFERRED && from != null) {
      mailbox.fetchDeferredOf(from);
    }
  }

  /** Fails the receive that waits for that tag, if one does. */
  void failWaiting(Connection from, long tag, UcxException failure) {
    ReceiveOperation receive = matcher.receiveFor(from, tag);
    if (receive != null) {
      receive.finish(failure);
    }
  }

  /** Tells a peer that nobody waits for the answer to that request any more. */
  void cancelRequest(Connection to, long correlation) {
    sender.control(to, WireFormat.Kind.CANCEL, correlation, MemorySegment.NULL);
  }

  /** Disposes of a message whose receive has given up before it was fetched. */
  void abandon(InboundMessage message) {
    if (message.form.hasTag()) {
      giveBack(message);
    } else {
      mailbox.drop(message);
    }
  }

  void keep(ReceiveOperation spare) {
    spares.keep(spare);
  }

  /** Gives a held tag message to a receive, or queues it. */
  private void match(InboundMessage message, boolean newest) {
    ReceiveOperation receive = usableReceiveFor(message.sender, message.label);
    if (receive != null) {
      fetcher.take(receive, message);
    } else if (Mailbox.isUnwanted(message) || message.isReply()) {
      mailbox.drop(message);
    } else {
      matcher.add(message, newest);
      mailbox.announceUnmatched(message);
    }
  }

  /** The oldest receive for such a message; those whose memory was closed meanwhile fail. */
  private @Nullable ReceiveOperation usableReceiveFor(@Nullable Connection from, long tag) {
    ReceiveOperation receive = matcher.receiveFor(from, tag);
    while (receive != null && receive.hasLostItsMemory()) {
      receive.finish(
          new UcxException(
              receive.describe() + " failed: the segment's arena was closed",
              UcxStatus.INVALID_ADDRESS));
      receive = matcher.receiveFor(from, tag);
    }
    return receive;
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
