package dev.ucxjava.internal.worker;

import dev.ucxjava.EndpointClosedException;
import dev.ucxjava.PeerFailedException;
import dev.ucxjava.internal.collections.Chain;
import dev.ucxjava.internal.log.Log;
import dev.ucxjava.internal.transfer.InboundMessage;
import dev.ucxjava.internal.transfer.Limits;
import dev.ucxjava.internal.transfer.Mailbox;
import dev.ucxjava.internal.worker.progress.Driver;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.Flow;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** A worker's message handlers and subscriptions, and the calling of them. */
public final class Handlers {
  /** The user's code. The message is released when the stage ends, or at once if it is null. */
  public interface Handler {
    @Nullable CompletionStage<?> handle(HandledMessage message);
  }

  private final WorkerCore worker;
  private final Driver driver;
  private final Mailbox mailbox;

  /** The messages that have been dispatched and not released. */
  private final AtomicInteger unreleased = new AtomicInteger();

  // The rest is guarded by the worker's lock.
  private final Map<Integer, Handler> handlers = new HashMap<>();
  private final Map<Integer, MessageSubscription<?>> subscriptions = new HashMap<>();

  /** The messages that no handler or reader has seen yet, oldest first. */
  private final Chain<HandledMessage> due = new Chain<>();

  private boolean draining;

  Handlers(WorkerCore worker) {
    this.worker = worker;
    this.driver = worker.driver;
    this.mailbox = worker.transfers.mailbox();
  }

  /** Gives the id to a handler, which must be a new object. Returns what frees the id again. */
  public Runnable register(int id, Handler handler) {
    Limits.checkId(id);
    driver.runLocked(
        () -> {
          worker.requireOpen();
          mailbox.subscribe(id);
          handlers.put(id, handler);
        });
    return () -> driver.runLocked(() -> unregister(id, handler));
  }

  public <T> Flow.Publisher<T> publisher(
      int id, Function<HandledMessage, ? extends CompletionStage<? extends T>> reader) {
    Limits.checkId(id);
    worker.requireControl("a publisher");
    return subscriber ->
        new MessageSubscription<T>(driver, this, id, reader, Objects.requireNonNull(subscriber))
            .start();
  }

  /** Called under the lock. */
  void subscribe(int id, MessageSubscription<?> subscription) {
    worker.requireOpen();
    mailbox.requireFree(id);
    subscriptions.put(id, subscription);
    mailbox.subscribe(id);
  }

  /** Called under the lock. */
  void unsubscribe(int id) {
    subscriptions.remove(id);
    mailbox.unsubscribe(id);
  }

  /** Called under the lock. */
  void completeSubscriptions() {
    List.copyOf(subscriptions.values()).forEach(subscription -> subscription.end(null));
  }

  /**
   * Turns away all messages from now on, and the requests that no handler has seen. The senders of
   * one-way messages cannot send them again, so those that are here are still handled. Called under
   * the lock.
   */
  void drain() {
    draining = true;
    due.toList().stream().filter(HandledMessage::isAwaited).forEach(HandledMessage::turnAway);
  }

  /** Called under the lock. */
  boolean isDraining() {
    return draining;
  }

  boolean areIdle() {
    return unreleased.get() == 0;
  }

  void released() {
    unreleased.decrementAndGet();
  }

  /** Called under the lock. */
  void dispatch(InboundMessage inbound) {
    HandledMessage message = new HandledMessage(this, worker.receives, inbound);
    unreleased.incrementAndGet();
    MessageSubscription<?> subscription =
        subscriptions.isEmpty() ? null : subscriptions.get(message.id());
    if (draining) {
      message.turnAway();
      return;
    }
    due.add(message.dueNode);
    if (subscription != null) {
      subscription.offer(message);
    } else {
      driver.deferExclusively(() -> begin(message));
    }
  }

  /**
   * Has the messages that were held back handled, as far as replies now go. Called under the lock.
   */
  void resume(Calls calls) {
    if (calls.isHoldingBack() && !calls.resuming) {
      calls.resuming = true;
      driver.deferExclusively(() -> beginOldestOf(calls));
    }
  }

  static boolean isConnectionEnd(Throwable failure) {
    return failure instanceof PeerFailedException || failure instanceof EndpointClosedException;
  }

  /** The messages go back at once, or one that came later could pass them to the next handler. */
  private void unregister(int id, Handler handler) {
    if (handlers.remove(id, handler)) {
      mailbox.unsubscribe(id);
      due.toList().stream().filter(message -> message.id() == id).forEach(HandledMessage::passOn);
    }
  }

  private @Nullable Runnable begin(HandledMessage message) {
    EndpointCore sender = message.sender();
    return sender != null && message.dueNode.isLinked() && sender.calls.holdBack(message)
        ? null
        : callOf(message);
  }

  private @Nullable Runnable beginOldestOf(Calls calls) {
    calls.resuming = false;
    HandledMessage oldest = calls.oldestHeldBack();
    if (oldest == null || calls.areRepliesPilingUp()) {
      return null;
    }
    Runnable call = callOf(oldest);
    resume(calls);
    return call;
  }

  /** Null for a message that has been cancelled, turned away or given back since. */
  private @Nullable Runnable callOf(HandledMessage message) {
    if (!message.dueNode.isLinked()) {
      return null;
    }
    Handler handler = Objects.requireNonNull(handlers.get(message.id()));
    Runnable call = () -> handle(handler, message);
    message.stopWaiting();
    return call;
  }

  private static void handle(Handler handler, HandledMessage message) {
    try {
      CompletionStage<?> stage = handler.handle(message);
      if (stage != null && !hasSucceeded(stage)) {
        stage.whenComplete((_, failure) -> finish(message, failure));
        return;
      }
    } catch (Throwable e) {
      finish(message, e);
      return;
    }
    message.release(false);
  }

  private static void finish(HandledMessage message, @Nullable Throwable failure) {
    message.release(failure != null);
    Throwable cause =
        failure instanceof CompletionException && failure.getCause() != null
            ? failure.getCause()
            : failure;
    // The end of a connection is reported by its endpoint, not once more for each message.
    if (cause != null && !message.isExplainedBySender(cause)) {
      Log.warn("The handler of active message " + message.id() + " failed", cause);
    }
  }

  private static boolean hasSucceeded(CompletionStage<?> stage) {
    // A minimal stage is a CompletableFuture too, but throws when asked for its state.
    return (stage.getClass() == CompletableFuture.class || Driver.isOwn(stage))
        && ((CompletableFuture<?>) stage).state() == Future.State.SUCCESS;
  }
}
