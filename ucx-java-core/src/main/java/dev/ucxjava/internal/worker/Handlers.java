package dev.ucxjava.internal.worker;

import dev.ucxjava.EndpointClosedException;
import dev.ucxjava.PeerFailedException;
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
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Flow;
import java.util.concurrent.Future;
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
  private final Map<Integer, Handler> handlers = new ConcurrentHashMap<>();

  /** Guarded by the worker's lock. */
  private final Map<Integer, MessageSubscription<?>> subscriptions = new HashMap<>();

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
    return () ->
        driver.runLocked(
            () -> {
              if (handlers.remove(id, handler)) {
                mailbox.unsubscribe(id);
              }
            });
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

  /** Called under the lock. */
  void dispatch(InboundMessage inbound) {
    HandledMessage message = new HandledMessage(worker.receives, inbound);
    MessageSubscription<?> subscription =
        subscriptions.isEmpty() ? null : subscriptions.get(message.id());
    if (subscription != null) {
      subscription.offer(message);
    } else {
      driver.deferInOrder(() -> handle(message), true);
    }
  }

  static boolean isConnectionEnd(Throwable failure) {
    return failure instanceof PeerFailedException || failure instanceof EndpointClosedException;
  }

  private void handle(HandledMessage message) {
    Handler handler = handlers.get(message.id());
    if (handler == null) {
      driver.runLocked(message::giveBack);
      return;
    }
    try {
      CompletionStage<?> stage = handler.handle(message);
      if (stage == null || hasSucceeded(stage)) {
        message.release(null);
      } else {
        stage.whenComplete((_, failure) -> finish(message, failure));
      }
    } catch (Throwable e) {
      finish(message, e);
    }
  }

  private static void finish(HandledMessage message, @Nullable Throwable failure) {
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
}
