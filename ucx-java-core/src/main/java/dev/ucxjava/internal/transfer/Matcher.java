package dev.ucxjava.internal.transfer;

import dev.ucxjava.internal.collections.Chain;
import dev.ucxjava.internal.connection.Connection;
import org.jspecify.annotations.Nullable;

/**
 * Pairs tag messages with receives, each in the order they came. UCX's own matching is linear once
 * masks are involved, and cannot list or purge what is unmatched.
 *
 * <p>Only masked receives are searched for. A key is a tag with a sender, 0 standing for any. A
 * message with no sender is one of the plain wire, where all 64 bits are the user's.
 */
final class Matcher {
  private static final long ANY = 0;

  private final Chain<InboundMessage> held;
  private final TagTable<ReceiveOperation> posted = new TagTable<>();
  private final Chain<ReceiveOperation> masked = new Chain<>();
  private final TagTable<InboundMessage> unmatched = new TagTable<>();
  private long nextOrder;

  /** Whether any receive for any sender was ever posted; most programs never pay to look. */
  private boolean anySenderUsed;

  Matcher(Chain<InboundMessage> held) {
    this.held = held;
  }

  /** The oldest waiting receive that takes such a message. */
  @Nullable ReceiveOperation receiveFor(@Nullable Connection sender, long tag) {
    ReceiveOperation oldest = posted.first(idOf(sender), tag);
    if (anySenderUsed && sender != null) {
      oldest = older(oldest, posted.first(ANY, tag));
    }
    for (Chain.Node<ReceiveOperation> node = masked.head(); node != null; node = node.next()) {
      ReceiveOperation receive = node.item;
      if (takes(receive.sender(), receive.tag(), receive.mask, sender, tag)) {
        return older(oldest, receive);
      }
    }
    return oldest;
  }

  /** The oldest unmatched message that such a receive takes. */
  @Nullable InboundMessage messageFor(@Nullable Connection source, long tag, long mask) {

    if (held.isEmpty() || (source != null && source.flow().heldMessages() == 0)) {
      return null;
    }
    if (mask == ReceiveOperation.EXACT) {
      return unmatched.first(idOf(source), tag);
    }
    for (Chain.Node<InboundMessage> node = held.head(); node != null; node = node.next()) {
      InboundMessage message = node.item;
      if (message.form.hasTag()
          && !message.claimed
          && takes(source, tag, mask, message.sender, message.label)) {
        return message;
      }
    }
    return null;
  }

  void add(ReceiveOperation receive) {
    receive.order = nextOrder++;
    if (receive.mask != ReceiveOperation.EXACT) {
      masked.add(receive.postedNode);
      return;
    }
    anySenderUsed |= receive.sender() == null;
    posted.queueFor(idOf(receive.sender()), receive.tag()).add(receive.postedNode);
  }

  /** Queues a message; one that was claimed and has come back regains its place. */
  void add(InboundMessage message, boolean newest) {
    insert(unmatched.queueFor(idOf(message.sender), message.label), message.bySenderNode, newest);
    if (message.sender != null && !WireFormat.isInternal(message.label)) {
      insert(unmatched.queueFor(ANY, message.label), message.byTagNode, newest);
    }
  }

  static void remove(InboundMessage message) {
    message.bySenderNode.unlink();
    message.byTagNode.unlink();
  }

  private static void insert(
      Chain<InboundMessage> queue, Chain.Node<InboundMessage> node, boolean newest) {
    Chain.Node<InboundMessage> successor = newest ? null : queue.head();
    while (successor != null && successor.item.order < node.item.order) {
      successor = successor.next();
    }
    queue.addBefore(node, successor);
  }

  private static boolean takes(
      @Nullable Connection source, long wanted, long mask, @Nullable Connection sender, long tag) {
    return ((wanted ^ tag) & mask) == 0
        && (sender == null || !WireFormat.isInternal(tag))
        && (source == null || source.equals(sender));
  }

  private static long idOf(@Nullable Connection sender) {
    return sender == null ? ANY : sender.id();
  }

  private static @Nullable ReceiveOperation older(
      @Nullable ReceiveOperation one, @Nullable ReceiveOperation other) {
    return one == null || (other != null && other.order < one.order) ? other : one;
  }
}
