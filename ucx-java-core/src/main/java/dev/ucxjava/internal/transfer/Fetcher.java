package dev.ucxjava.internal.transfer;

import dev.ucxjava.MessageTooLargeException;
import dev.ucxjava.MessageTruncatedException;
import dev.ucxjava.UcxException;
import dev.ucxjava.UcxStatus;
import dev.ucxjava.internal.collections.Chain;
import dev.ucxjava.internal.connection.Connection;
import dev.ucxjava.internal.connection.Operations;
import dev.ucxjava.internal.lane.Arrivals;
import dev.ucxjava.internal.lane.Arrivals.Form;
import dev.ucxjava.internal.lane.LaneStatus;
import dev.ucxjava.internal.memory.Block;
import dev.ucxjava.internal.memory.BufferPool;
import dev.ucxjava.internal.memory.SharedPages;
import java.time.Duration;
import org.jspecify.annotations.Nullable;

/** Brings a matched message's bytes to its receive, once that has memory for them. */
final class Fetcher {
  private final Operations operations;
  private final Arrivals arrivals;
  private final Dialect dialect;
  private final Mailbox mailbox;
  private final BufferPool pool;
  private final PoolQueue queue;
  private final Duration peerTimeout;

  /** A receive that has its message, and waits for room in the pool. */
  final class Wait implements PoolQueue.Waiter {
    final Chain.Node<PoolQueue.Waiter> node = new Chain.Node<>(this);
    final InboundMessage message;
    private final ReceiveOperation receive;

    private Wait(ReceiveOperation receive, InboundMessage message) {
      this.receive = receive;
      this.message = message;
    }

    @Override
    public boolean proceed() {
      return intoPool(receive, message);
    }

    /**
     * Under overload, such receives would otherwise pile up for senders that have long given up.
     */
    void cancel() {
      receive.finish(
          new UcxException(
              receive.describe() + " failed: its sender cancelled it", UcxStatus.CANCELED));
    }
  }

  Fetcher(
      Operations operations,
      Arrivals arrivals,
      Dialect dialect,
      Mailbox mailbox,
      BufferPool pool,
      PoolQueue queue,
      Duration peerTimeout) {
    this.operations = operations;
    this.arrivals = arrivals;
    this.dialect = dialect;
    this.mailbox = mailbox;
    this.pool = pool;
    this.queue = queue;
    this.peerTimeout = peerTimeout;
  }

  /** Whether the receive has memory, or has now got a block. */
  boolean findsMemoryAtOnce(ReceiveOperation receive, long size, long handle) {
    try {
      return receive.memory() != null
          || (queue.isOpenTo(size) && !hasBlock(handle, size) && takeBlock(receive, size));
    } catch (OutOfMemoryError e) {
      // The long way meets it again, and fails the receive.
      return false;
    }
  }

  /** Gives a held message to the receive. */
  void take(ReceiveOperation receive, InboundMessage message) {
    receive.match(message.sender, message.label, message.size, message.form, message.order);
    if (receive.isClaim()) {
      receive.finishAsClaim(message);
    } else if (message.size > receive.capacity()) {
      fail(
          receive,
          message,
          new MessageTruncatedException(receive.describe(), receive.size(), receive.capacity()));
    } else if (receive.memory() != null) {
      deliver(receive, message);
    } else if (!(queue.isOpenTo(message.size) || isLeftOver(message))
        || !intoPool(receive, message)) {
      awaitRoom(receive, message);
    }
  }

  void transfer(ReceiveOperation receive, Form form, long handle) {
    Connection from = receive.connection();
    int status = arrivals.fetch(receive, form, handle, from == null ? null : from.lane());
    if (LaneStatus.isPending(status)) {
      watch(receive, from);
    }
    receive.posted(status);
  }

  private void awaitRoom(ReceiveOperation receive, InboundMessage message) {
    String never = pool.whyNeverReceived(message.size);
    if (never != null) {
      fail(
          receive,
          message,
          new MessageTooLargeException(
              receive.describe() + " dropped a message of " + message.size + " bytes: " + never));
      return;
    }
    Wait wait = new Wait(receive, message);
    message.claimed = true;
    mailbox.noteWait(message, wait);
    queue.addReceive(wait.node, message.size);
    receive.awaitRoom(wait);
  }

  /** Returns false, having done nothing, if there is no room. */
  private boolean intoPool(ReceiveOperation receive, InboundMessage message) {
    Block whole = message.block != null ? message.block : arrivals.blockOf(message.handle);
    if (whole != null) {
      if (!pool.passToReceive(whole, message.block != null || isLeftOver(message))) {
        return false;
      }
      var _ = whole.tryRetain();
      receive.useBlock(whole);
      receive.posted(LaneStatus.OK);
      mailbox.drop(message);
      return true;
    }
    try {
      if (isLeftOver(message)) {
        receive.useBlock(pool.take(arrivals.isLost(message.handle) ? 0 : message.size));
      } else if (!takeBlock(receive, message.size)) {
        return false;
      }
    } catch (OutOfMemoryError e) {
      fail(
          receive,
          message,
          new UcxException(receive.describe() + " failed: " + e.getMessage(), UcxStatus.NO_MEMORY));
      return true;
    }
    deliver(receive, message);
    return true;
  }

  /** A message that has just come has a block only if that was handed over. */
  private boolean hasBlock(long handle, long size) {
    return size >= SharedPages.SMALLEST_WORTH_SHARING && arrivals.blockOf(handle) != null;
  }

  private boolean takeBlock(ReceiveOperation receive, long size) {
    Block block = size == 0 ? pool.take(0) : pool.takeToReceive(size);
    if (block != null) {
      receive.useBlock(block);
    }
    return block != null;
  }

  private void deliver(ReceiveOperation receive, InboundMessage message) {
    if (message.block != null) {
      receive.posted(arrivals.copy(message.block.address(), receive));
      mailbox.drop(message);
    } else {
      // The receive may end within the call, and its outcome take further messages.
      mailbox.undefer(message);
      transfer(receive, message.form, message.handle);
      mailbox.forget(message);
    }
  }

  private void fail(ReceiveOperation receive, InboundMessage message, UcxException failure) {
    receive.stopAwaitingRoom();
    mailbox.drop(message);
    receive.finish(failure);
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

  /** The message of an ended connection need not wait: it has its memory already, or is lost. */
  private static boolean isLeftOver(InboundMessage message) {
    return message.sender != null && message.sender.hasEnded();
  }
}
