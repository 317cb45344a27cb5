package dev.ucxjava.internal.engine;

import org.jspecify.annotations.Nullable;

/**
 * Pairs tag messages with receives, each in the order they came. UCX's own matching is linear once
 * masks are involved, and cannot list or purge what is unmatched.
 *
 * <p>Only masked receives are searched for. A key is a tag with a sender, 0 standing for any.
 */
final class Matcher {
  private final boolean managed;
  private final Chain<Inbound> held;
  private final TagTable<Receive> posted = new TagTable<>();
  private final Chain<Receive> masked = new Chain<>();
  private final TagTable<Inbound> unmatched = new TagTable<>();
  private long nextOrder;

  /** Whether any receive for any sender was ever posted; most programs never pay to look. */
  private boolean anySenderUsed;

  Matcher(boolean managed, Chain<Inbound> held) {
    this.managed = managed;
    this.held = held;
  }

  /** The oldest waiting receive that takes such a message. */
  @Nullable Receive receiveFor(@Nullable Connection sender, long tag) {
    Receive oldest = posted.first(key(sender, tag));
    if (anySenderUsed) {
      oldest = older(oldest, posted.first(tag));
    }
    for (Chain.Node<Receive> node = masked.head(); node != null; node = node.next) {
      Receive receive = node.item;
      if (takes(receive.source(), receive.tag, receive.mask, sender, tag)) {
        return older(oldest, receive);
      }
    }
    return oldest;
  }

  /** The oldest unmatched message that such a receive takes. */
  @Nullable Inbound messageFor(@Nullable Connection source, long tag, long mask) {
    // An ended connection that holds nothing has given its id up, perhaps to a new one.
    if (held.isEmpty() || (managed && source != null && source.heldMessages == 0)) {
      return null;
    }
    if (mask == Receive.EXACT) {
      return unmatched.first(key(source, tag));
    }
    for (Chain.Node<Inbound> node = held.head(); node != null; node = node.next) {
      Inbound message = node.item;
      if (message.form.hasTag()
          && !message.claimed
          && takes(source, tag, mask, message.sender, message.label)) {
        return message;
      }
    }
    return null;
  }

  void add(Receive receive) {
    receive.order = nextOrder++;
    if (receive.mask != Receive.EXACT) {
      masked.add(receive.postedNode);
      return;
    }
    anySenderUsed |= managed && receive.source() == null;
    posted.queueFor(key(receive.source(), receive.tag)).add(receive.postedNode);
  }

  /** Queues a message; one that was claimed and has come back regains its place. */
  void add(Inbound message, boolean newest) {
    insert(unmatched.queueFor(key(message.sender, message.label)), message.bySenderNode, newest);
    if (managed && !WireFormat.isInternal(message.label)) {
      insert(unmatched.queueFor(message.label), message.byTagNode, newest);
    }
  }

  static void remove(Inbound message) {
    message.bySenderNode.unlink();
    message.byTagNode.unlink();
  }

  private static void insert(Chain<Inbound> queue, Chain.Node<Inbound> node, boolean newest) {
    Chain.Node<Inbound> successor = newest ? null : queue.head();
    while (successor != null && successor.item.order < node.item.order) {
      successor = successor.next;
    }
    queue.addBefore(node, successor);
  }

  private boolean takes(
      @Nullable Connection source, long wanted, long mask, @Nullable Connection sender, long tag) {
    return ((wanted ^ tag) & mask) == 0
        && (!managed || (!WireFormat.isInternal(tag) && (source == null || source.equals(sender))));
  }

  private long key(@Nullable Connection sender, long tag) {
    return managed && sender != null ? WireFormat.withSender(tag, sender.id) : tag;
  }

  private static @Nullable Receive older(@Nullable Receive one, @Nullable Receive other) {
    return one == null || (other != null && other.order < one.order) ? other : one;
  }
}
