package dev.ucxjava.internal.transfer;

import dev.ucxjava.internal.collections.Chain;
import org.jspecify.annotations.Nullable;

/**
 * Queues by sender and tag, without boxing. An empty queue stays until its place is wanted for
 * another tag.
 */
final class TagTable<T> {
  private @Nullable Queue<T>[] slots = newSlots(16);
  private int queues;

  private static final class Queue<T> extends Chain<T> {
    long sender;
    long tag;
    @Nullable Queue<T> sibling;
  }

  @Nullable T first(long sender, long tag) {
    Queue<T> queue = find(sender, tag);
    return queue == null ? null : queue.first();
  }

  Chain<T> queueFor(long sender, long tag) {
    Queue<T> queue = find(sender, tag);
    return queue != null ? queue : assign(sender, tag);
  }

  private @Nullable Queue<T> find(long sender, long tag) {
    Queue<T> queue = slots[slotOf(sender, tag)];
    while (queue != null && (queue.tag != tag || queue.sender != sender)) {
      queue = queue.sibling;
    }
    return queue;
  }

  private Queue<T> assign(long sender, long tag) {
    Queue<T> queue = slots[slotOf(sender, tag)];
    while (queue != null && !queue.isEmpty()) {
      queue = queue.sibling;
    }
    if (queue != null) {
      queue.sender = sender;
      queue.tag = tag;
      return queue;
    }
    if (queues >= 2 * slots.length) {
      rebuild();
    }
    queue = new Queue<>();
    queue.sender = sender;
    queue.tag = tag;
    insert(queue);
    return queue;
  }

  /** Drops the empty queues, and makes room for as many as are in use. */
  private void rebuild() {
    Chain<Queue<T>> used = new Chain<>();
    for (Queue<T> first : slots) {
      for (Queue<T> queue = first; queue != null; queue = queue.sibling) {
        if (!queue.isEmpty()) {
          used.add(new Chain.Node<>(queue));
        }
      }
    }
    slots = newSlots(Math.max(slots.length, 2 * Integer.highestOneBit(used.size())));
    queues = 0;
    used.toList().forEach(this::insert);
  }

  private void insert(Queue<T> queue) {
    int slot = slotOf(queue.sender, queue.tag);
    queue.sibling = slots[slot];
    slots[slot] = queue;
    queues++;
  }

  private int slotOf(long sender, long tag) {
    // The top bits of a Fibonacci hash depend on all bits of its key.
    return (int)
        (((tag ^ sender << 48) * 0x9e3779b97f4a7c15L)
            >>> Long.numberOfLeadingZeros(slots.length - 1));
  }

  @SuppressWarnings("unchecked")
  private static <T> @Nullable Queue<T>[] newSlots(int count) {
    return (Queue<T>[]) new Queue<?>[count];
  }
}
