package dev.ucxjava.ucxx;

import dev.ucxjava.ActiveMessage;
import dev.ucxjava.Endpoint;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** One connection's active messages, which wait here for a receive as they do in Python. */
final class MessageInbox {
  /** The worker counts the handshake among a connection's messages. */
  private static final int HANDSHAKE = 1;

  /** A message, which the worker lets go of when {@code released} ends. */
  private record Held(ActiveMessage message, CompletableFuture<@Nullable Void> released) {
    void release() {
      released.complete(null);
    }
  }

  private final Endpoint endpoint;
  private final Ending ending;
  private final CompletableFuture<@Nullable Void> allHandled = new CompletableFuture<>();

  // Guarded by this. At most one of the queues has anything.
  private final Queue<Held> messages = new ArrayDeque<>();
  private final Queue<Waiter<?>> waiters = new ArrayDeque<>();
  private long handled;
  private long expected = Long.MAX_VALUE;
  private boolean dropping;
  private @Nullable Throwable end;

  MessageInbox(Endpoint endpoint, Ending ending) {
    this.endpoint = endpoint;
    this.ending = ending;
  }

  /** The worker's handler. */
  CompletableFuture<@Nullable Void> accept(ActiveMessage message) {
    Held held = new Held(message, new CompletableFuture<>());
    Waiter<?> waiter;
    boolean last;
    synchronized (this) {
      if (dropping) {
        return CompletableFuture.completedFuture(null);
      }
      waiter = waiters.poll();
      if (waiter == null) {
        messages.add(held);
      }
      last = ++handled >= expected;
    }
    if (waiter != null) {
      waiter.take(held);
    }
    if (last) {
      allHandled.complete(null);
    }
    return held.released();
  }

  <T> Receipt<T> receive(Function<ActiveMessage, CompletableFuture<T>> fetch) {
    Waiter<T> waiter = new Waiter<>(fetch);
    Held held;
    synchronized (this) {
      held = messages.poll();
      if (held == null) {
        if (end == null) {
          waiters.add(waiter);
        } else {
          waiter.follow(CompletableFuture.failedFuture(end));
        }
        return waiter;
      }
    }
    waiter.take(held);
    return waiter;
  }

  /**
   * The connection is over, but its last messages may still be on their way to the handler. The
   * wait for them has a limit, as the worker also counts those that it drops.
   */
  void endAfterLastMessage(Throwable reason, Duration limit) {
    long arrived = endpoint.traffic().messagesReceived() - HANDSHAKE;
    boolean complete;
    synchronized (this) {
      expected = arrived;
      complete = dropping || handled >= arrived;
    }
    if (complete) {
      allHandled.complete(null);
    }
    Futures.onEnd(Futures.<@Nullable Void>within(limit, allHandled), _ -> failWaiters(reason));
  }

  /** Nobody will take any more. */
  void dropAll() {
    List<Held> untaken;
    synchronized (this) {
      dropping = true;
      untaken = List.copyOf(messages);
      messages.clear();
    }
    untaken.forEach(Held::release);
    allHandled.complete(null);
  }

  private void failWaiters(Throwable reason) {
    List<Waiter<?>> starved;
    synchronized (this) {
      end = reason;
      starved = List.copyOf(waiters);
      waiters.clear();
    }
    starved.forEach(waiter -> waiter.follow(CompletableFuture.failedFuture(reason)));
  }

  private final class Waiter<T> extends Receipt<T> {
    private final Function<ActiveMessage, CompletableFuture<T>> fetch;

    Waiter(Function<ActiveMessage, CompletableFuture<T>> fetch) {
      this.fetch = fetch;
    }

    void take(Held held) {
      CompletableFuture<T> fetched = Futures.attempt(() -> fetch.apply(held.message()));
      follow(fetched.whenComplete((_, _) -> held.release()).exceptionallyCompose(ending::explain));
    }

    @Override
    boolean withdraw() {
      synchronized (MessageInbox.this) {
        return waiters.remove(this);
      }
    }
  }
}
