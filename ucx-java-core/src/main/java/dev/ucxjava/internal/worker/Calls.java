package dev.ucxjava.internal.worker;

import dev.ucxjava.internal.collections.Chain;
import dev.ucxjava.internal.connection.Connection;
import java.util.BitSet;
import org.jspecify.annotations.Nullable;

/** One peer's requests at a worker, from their arrival to their answer. Guarded by its lock. */
final class Calls {
  private final Chain<HandledMessage> unanswered = new Chain<>();

  /** The messages that wait until the peer has taken earlier replies, oldest first. */
  private final Chain<HandledMessage> heldBack = new Chain<>();

  /** A one-way message passes the requests that wait, unless it would pass one of its own id. */
  private final BitSet heldBackIds = new BitSet(0);

  private final Connection connection;

  /** Whether a task is due that will look at {@link #heldBack}. */
  boolean resuming;

  Calls(Connection connection) {
    this.connection = connection;
  }

  void add(Chain.Node<HandledMessage> request) {
    unanswered.add(request);
  }

  boolean areAllAnswered() {
    return unanswered.isEmpty();
  }

  void cancel(long correlation) {
    for (Chain.Node<HandledMessage> node = unanswered.head(); node != null; node = node.next()) {
      if (node.item.correlation() == correlation) {
        node.item.cancel();
        return;
      }
    }
  }

  /** Tells the handlers that no answer can reach the peer. */
  void connectionEnded() {
    unanswered.toList().forEach(HandledMessage::tellCancelled);
  }

  /** Keeps the message if it has to wait, and returns whether it did. */
  boolean holdBack(HandledMessage message) {
    boolean waits =
        heldBack.isEmpty()
            ? message.isRequest() && areRepliesPilingUp()
            : message.isRequest() || heldBackIds.get(message.id());
    if (waits) {
      if (heldBack.isEmpty()) {
        heldBackIds.clear();
      }
      heldBack.add(message.waitNode);
      heldBackIds.set(message.id());
    }
    return waits;
  }

  boolean isHoldingBack() {
    return !heldBack.isEmpty();
  }

  boolean areRepliesPilingUp() {
    return connection.flow().areRepliesPilingUp();
  }

  @Nullable HandledMessage oldestHeldBack() {
    return heldBack.first();
  }
}
