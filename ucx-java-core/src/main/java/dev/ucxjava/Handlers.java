package dev.ucxjava;

import dev.ucxjava.internal.engine.Inbound;
import dev.ucxjava.internal.log.Log;
import dev.ucxjava.internal.progress.Driver;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Future;
import org.jspecify.annotations.Nullable;

/** A worker's message handlers, and the calling of them. */
final class Handlers {
  private final WorkerCore core;
  private final ConcurrentHashMap<Integer, Entry> entries = new ConcurrentHashMap<>();

  /** Guarded by the worker's lock. */
  private final Map<Integer, MessageSubscription<?>> subscriptions = new HashMap<>();

  Handlers(WorkerCore core) {
    this.core = core;
  }

  Registration register(int id, MessageHandler handler) {
    Entry entry = new Entry(id, handler);
    core.runLocked(
        () -> {
          requireFree(id);
          entries.put(id, entry);
          core.engine.mailbox.subscribe(id);
        });
    return entry;
  }

  /** Called under the lock. */
  void subscribe(int id, MessageSubscription<?> subscription) {
    requireFree(id);
    subscriptions.put(id, subscription);
    core.engine.mailbox.subscribe(id);
  }

  /** Called under the lock. */
  void unsubscribe(int id) {
    subscriptions.remove(id);
    core.engine.mailbox.unsubscribe(id);
  }

  /** Called under the lock. */
  void completeSubscriptions() {
    List.copyOf(subscriptions.values()).forEach(subscription -> subscription.end(null));
  }

  /** Called under the lock. */
  void dispatch(Inbound inbound) {
    ActiveMessage message = new ActiveMessage(core, inbound);
    MessageSubscription<?> subscription =
        subscriptions.isEmpty() ? null : subscriptions.get(message.id());
    if (subscription != null) {
      subscription.offer(message);
    } else {
      core.driver.deferInOrder(() -> handle(message), true);
    }
  }

  static boolean isConnectionEnd(Throwable failure) {
    return failure instanceof PeerFailedException || failure instanceof EndpointClosedException;
  }

  private void requireFree(int id) {
    core.requireOpen();
    if (entries.containsKey(id) || subscriptions.containsKey(id)) {
      throw new IllegalStateException(
          "active message id "
              + id
              + " has a handler; close its registration or cancel its subscription first");
    }
  }

  private void handle(ActiveMessage message) {
    Entry entry = entries.get(message.id());
    if (entry == null) {
      message.body.giveBack();
      return;
    }
    try {
      CompletionStage<?> stage = entry.handler.onMessage(message);
      if (stage == null || hasSucceeded(stage)) {
        message.release(null);
      } else {
        stage.whenComplete((_, failure) -> finish(message, failure));
      }
    } catch (Throwable e) {
      finish(message, e);
    }
  }

  private static void finish(ActiveMessage message, @Nullable Throwable failure) {
    Throwable cause = failure instanceof CompletionException ? failure.getCause() : failure;
    message.release(cause);
    // The end of a connection is reported by its endpoint, not once more for each message.
    if (cause != null && !isConnectionEnd(cause)) {
      Log.warn("The handler of active message " + message.id() + " failed", cause);
    }
  }

  private static boolean hasSucceeded(CompletionStage<?> stage) {
    // A minimal stage is a CompletableFuture too, but throws when asked for its state.
    return (stage.getClass() == CompletableFuture.class || Driver.isOwn(stage))
        && ((CompletableFuture<?>) stage).state() == Future.State.SUCCESS;
  }

  private final class Entry implements Registration {
    private final int id;
    private final MessageHandler handler;

    Entry(int id, MessageHandler handler) {
      this.id = id;
      this.handler = handler;
    }

    @Override
    public void close() {
      core.runLocked(
          () -> {
            if (entries.remove(id, this)) {
              core.engine.mailbox.unsubscribe(id);
            }
          });
    }
  }
}
