package dev.ucxjava.internal.simulation;

import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.Map;
import java.util.Set;
import java.util.function.Supplier;

/**
 * The messages whose receives were withdrawn after their match. Each comes back once its bytes have
 * arrived, and is known by its place among the arrivals.
 */
final class Returns<T> {
  private final Map<Long, T> matched = new HashMap<>();
  private final Map<T, Object> holders = new HashMap<>();
  private final Set<T> due = new LinkedHashSet<>();

  /** The message with that place if it has been matched before, and otherwise the next new one. */
  T match(Object receive, long order, Supplier<T> next) {
    T message = matched.computeIfAbsent(order, _ -> next.get());
    holders.put(message, receive);
    due.remove(message);
    return message;
  }

  /** Another receive may have the message by now. */
  void withdrawn(Object receive, T message) {
    if (holders.remove(message, receive)) {
      due.add(message);
    }
  }

  /** The model has put it back at its place, or its sender has retracted it. */
  void forget(T message) {
    matched.values().remove(message);
    due.remove(message);
  }

  Set<T> due() {
    return due;
  }
}
