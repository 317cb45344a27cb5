package dev.ucxjava.internal.worker.progress;

import org.jspecify.annotations.Nullable;

/**
 * The promises that wait for their delivery. It never allocates, so a full heap cannot lose one.
 */
final class SettledQueue {
  private @Nullable Promise<?> first;
  private @Nullable Promise<?> last;

  boolean isEmpty() {
    return first == null;
  }

  void add(Promise<?> promise) {
    if (last == null) {
      first = promise;
    } else {
      last.nextSettled = promise;
    }
    last = promise;
  }

  @Nullable Promise<?> peek() {
    return first;
  }

  @Nullable Promise<?> poll() {
    Promise<?> promise = first;
    if (promise != null) {
      first = promise.nextSettled;
      promise.nextSettled = null;
      if (first == null) {
        last = null;
      }
    }
    return promise;
  }
}
