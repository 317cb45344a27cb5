package dev.ucxjava.internal.collections;

import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A linked list whose items bring their own nodes: no garbage, and removal in constant time.
 *
 * <p>Mostly one reused node enters an empty chain and leaves it again. That stores no reference,
 * which G1 would fence: an empty chain goes on pointing at its last node.
 */
@SuppressWarnings("ReferenceEquality")
public class Chain<T> {
  private @Nullable Node<T> head;
  private @Nullable Node<T> tail;
  private int size;

  /** An item's place in one chain at a time. */
  public static final class Node<T> {
    public final T item;
    private @Nullable Node<T> next;
    private @Nullable Node<T> previous;
    private @Nullable Chain<T> chain;
    private boolean linked;

    public Node(T item) {
      this.item = item;
    }

    public @Nullable Node<T> next() {
      return next;
    }

    public boolean isLinked() {
      return linked;
    }

    /** Leaves the chain, if it is in one. */
    public void unlink() {
      if (linked && chain != null) {
        chain.remove(this);
      }
    }
  }

  public final @Nullable Node<T> head() {
    return size == 0 ? null : head;
  }

  public final @Nullable T first() {
    Node<T> first = head();
    return first == null ? null : first.item;
  }

  public final int size() {
    return size;
  }

  public final boolean isEmpty() {
    return size == 0;
  }

  public final void add(Node<T> node) {
    addBefore(node, null);
  }

  /** Inserts the node before {@code successor}, or at the end if that is null. */
  public final void addBefore(Node<T> node, @Nullable Node<T> successor) {
    node.linked = true;
    if (node.chain != this) {
      node.chain = this;
    }
    if (size++ == 0) {
      if (head != node) {
        head = node;
        tail = node;
      }
      return;
    }
    Node<T> previous = successor == null ? tail : successor.previous;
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
  }

  /** A copy to walk while the chain changes. */
  public final List<T> toList() {
    List<T> items = new ArrayList<>(size);
    for (Node<T> node = head(); node != null; node = node.next) {
      items.add(node.item);
    }
    return items;
  }

  private void remove(Node<T> node) {
    node.linked = false;
    if (--size == 0) {
      return;
    }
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
    node.previous = null;
    node.next = null;
  }
}
