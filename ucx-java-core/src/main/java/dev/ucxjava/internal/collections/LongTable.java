package dev.ucxjava.internal.collections;

import java.util.HashMap;
import java.util.Map;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Values by numbers that are given out in rising order, and mostly taken back in that order. */
public final class LongTable<T> {
  private final Map<Long, T> older = new HashMap<>();

  // The newest is kept apart, so that one at a time makes no garbage.
  private long newestKey;
  private @Nullable T newest;

  public void put(long key, T value) {
    if (newest != null) {
      older.put(newestKey, newest);
    }
    newestKey = key;
    newest = value;
  }

  public @Nullable T remove(long key) {
    if (key != newestKey) {
      return older.remove(key);
    }
    T value = newest;
    newest = null;
    return value;
  }

  /** Removes each value, and gives it to the action. */
  public void drain(Consumer<T> action) {
    T last = remove(newestKey);
    older.values().forEach(action);
    older.clear();
    if (last != null) {
      action.accept(last);
    }
  }
}
