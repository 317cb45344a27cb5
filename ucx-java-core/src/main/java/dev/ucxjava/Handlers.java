package dev.ucxjava;

import dev.ucxjava.internal.engine.Inbound;
import dev.ucxjava.internal.log.Log;
import dev.ucxjava.internal.progress.Driver;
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

  Handlers(WorkerCore core) {
    this.core = core;
  }

  Registration register(int id, MessageHandler handler) {
    Entry entry = new Entry(id, handler);
    core.runLocked(
        () -> {
          core.requireOpen();
          if (entries.putIfAbsent(id, entry) != null) {
            throw new IllegalStateException(
                "active message id " + id + " has a handler; close its registration first");
          }
          core.engine.mailbox.subscribe(id);
        });
    return entry;
  }

  /** Called under the lock. */
  void dispatch(Inbound inbound) {
    ActiveMessage message = new ActiveMessage(core, inbound);
    core.driver.deferInOrder(() -> handle(message), true);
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
    } catch (RuntimeException | Error e) {
      finish(message, e);
    }
  }

  private static void finish(ActiveMessage message, @Nullable Throwable failure) {
    Throwable cause = failure instanceof CompletionException ? failure.getCause() : failure;
    message.release(cause);
    // The end of a connection is reported by its endpoint, not once more for each message.
    if (cause != null
        && !(cause instanceof PeerFailedException || cause instanceof EndpointClosedException)) {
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
