package dev.ucxjava.internal.engine;

import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** A linked list whose items bring their own nodes: no garbage, and removal in constant time. */
class Chain<T> {
  private @Nullable Node<T> head;
  private @Nullable Node<T> tail;
  private int size;

  /** An item's place in one chain at a time. */
  static final class Node<T> {
    final T item;
    @Nullable Node<T> next;
    private @Nullable Node<T> previous;
    private @Nullable Chain<T> chain;

    Node(T item) {
      this.item = item;
    }

    /** Leaves the chain, if it is in one. */
    void unlink() {
      if (chain != null) {
        chain.remove(this);
      }
    }
  }

  final @Nullable Node<T> head() {
    return head;
  }

  final @Nullable T first() {
    return head == null ? null : head.item;
  }

  final int size() {
    return size;
  }

  final boolean isEmpty() {
    return head == null;
  }

  final void add(Node<T> node) {
    addBefore(node, null);
  }

  /** Inserts the node before {@code successor}, or at the end if that is null. */
  final void addBefore(Node<T> node, @Nullable Node<T> successor) {
    Node<T> previous = successor == null ? tail : successor.previous;
    node.chain = this;
    node.previous = previous;
    node.next = successor;
    if (previous == null) {
      head = node;
    } else {
      previous.next = node;
    }
    if (successor == null) {
      tail = node;
    } else {
      successor.previous = node;
    }
    size++;
  }

  /** A copy to walk while the chain changes. */
  final List<T> toList() {
    List<T> items = new ArrayList<>(size);
    for (Node<T> node = head; node != null; node = node.next) {
      items.add(node.item);
    }
    return items;
  }

  private void remove(Node<T> node) {
    if (node.previous == null) {
      head = node.next;
    } else {
      node.previous.next = node.next;
    }
    if (node.next == null) {
      tail = node.previous;
    } else {
      node.next.previous = node.previous;
    }
    node.chain = null;
    node.previous = null;
    node.next = null;
    size--;
  }
}
