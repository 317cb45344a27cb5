package dev.ucxjava.internal.collections;

import org.jspecify.annotations.Nullable;

/** A bounded stack of objects to use again, so that the data path makes no garbage. */
public final class Spares<T> {
  private final @Nullable Object[] items = new Object[2048];
  private int size;

  @SuppressWarnings("unchecked")
  public @Nullable T take() {
    return size == 0 ? null : (T) items[--size];
  }

  /** Returns false if there is no room. */
  @SuppressWarnings("ReferenceEquality")
  public boolean keep(T item) {
    if (size == items.length) {
      return false;
    }
    // Mostly the item goes back where it was, and skipping the store skips the collector's barrier.
    if (items[size] != item) {
      items[size] = item;
    }
    size++;
    return true;
  }
}
