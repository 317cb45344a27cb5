package dev.ucxjava.internal.worker;

import dev.ucxjava.internal.collections.Chain;
import dev.ucxjava.internal.log.Log;
import dev.ucxjava.internal.worker.progress.Driver;
import java.util.concurrent.CompletionException;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.Flow;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * One subscriber's hold on an active message id. Messages wait here unread, and so against their
 * senders' credit, until there is demand. The worker's lock guards all state; signals are sent
 * outside it, by one task at a time.
 */
final class MessageSubscription<T> implements Flow.Subscription {
  private enum State {
    SUBSCRIBED,
    /** It has let go of the id, and the subscriber has yet to hear so. */
    ENDING,
    OVER
  }

  private final Driver driver;
  private final Handlers handlers;
  private final int id;
  private final Function<HandledMessage, ? extends CompletionStage<? extends T>> reader;
  private final Chain<HandledMessage> waiting = new Chain<>();

  private Flow.@Nullable Subscriber<? super T> subscriber;
  private State state = State.SUBSCRIBED;
  private @Nullable Throwable failure;
  private long demand;

  /** Whether a signal is due or under way; at first, {@code onSubscribe}. */
  private boolean busy = true;

  MessageSubscription(
      Driver driver,
      Handlers handlers,
      int id,
      Function<HandledMessage, ? extends CompletionStage<? extends T>> reader,
      Flow.Subscriber<? super T> subscriber) {
    this.driver = driver;
    this.handlers = handlers;
    this.id = id;
    this.reader = reader;
    this.subscriber = subscriber;
  }

  void start() {
    driver.runLocked(
        () -> {
          try {
            handlers.subscribe(id, this);
          } catch (IllegalStateException e) {
            state = State.ENDING;
            failure = e;
          }
        });
    Flow.Subscriber<? super T> target = subscriber;
    if (target != null) {
      signal(() -> target.onSubscribe(this));
    }
    driver.runLocked(this::rest);
  }

  @Override
  public void request(long count) {
    driver.runLocked(
        () -> {
          if (count <= 0) {
            end(new IllegalArgumentException("non-positive subscription request: " + count));
          } else {
            demand = Long.MAX_VALUE - demand < count ? Long.MAX_VALUE : demand + count;
            schedule();
          }
        });
  }

  @Override
  public void cancel() {
    driver.runLocked(
        () -> {
          letGo();
          state = State.OVER;
          subscriber = null;
        });
  }

  /** Called under the lock. */
  void offer(HandledMessage message) {
    waiting.add(message.waitNode);
    schedule();
  }

  /** Ends it with that failure, or normally if it is null. Called under the lock. */
  void end(@Nullable Throwable cause) {
    if (state == State.SUBSCRIBED) {
      letGo();
      state = State.ENDING;
      failure = cause;
      schedule();
    }
  }

  /** Frees the id, and leaves the unread messages to whoever takes it next. */
  private void letGo() {
    if (state == State.SUBSCRIBED) {
      handlers.unsubscribe(id);
      waiting.toList().forEach(HandledMessage::passOn);
    }
  }

  private void rest() {
    busy = false;
    schedule();
  }

  private void schedule() {
    if (!busy && (state == State.ENDING || (demand > 0 && !waiting.isEmpty()))) {
      busy = true;
      driver.defer(() -> driver.locked(this::nextStep).run());
    }
  }

  /** Decides, under the lock, what is to run outside it. */
  private Runnable nextStep() {
    Flow.Subscriber<? super T> target = subscriber;
    if (target == null) {
      return () -> {};
    }
    if (state == State.SUBSCRIBED) {
      HandledMessage message = waiting.first();
      if (message == null) {
        // It has been cancelled or turned away since.
        busy = false;
        return () -> {};
      }
      message.stopWaiting();
      return () -> read(message);
    }
    Throwable cause = failure;
    state = State.OVER;
    subscriber = null;
    return () -> signal(cause == null ? target::onComplete : () -> target.onError(cause));
  }

  private void read(HandledMessage message) {
    try {
      reader.apply(message).whenComplete((item, thrown) -> publish(message, item, thrown));
    } catch (Throwable e) {
      publish(message, null, e);
    }
  }

  private void publish(HandledMessage message, @Nullable T item, @Nullable Throwable thrown) {
    Throwable cause = thrown instanceof CompletionException ? thrown.getCause() : thrown;
    message.release(cause != null);
    // One sender's end or timeout is no reason to stop publishing the others' messages.
    boolean ends =
        cause != null && !Handlers.isConnectionEnd(cause) && !message.isExplainedBySender(cause);
    Flow.Subscriber<? super T> target =
        driver.<Flow.@Nullable Subscriber<? super T>>locked(
            () -> {
              demand -= item == null ? 0 : 1;
              if (ends) {
                end(cause);
              }
              return subscriber;
            });
    if (item != null && target != null) {
      signal(() -> target.onNext(item));
    } else if (item instanceof AutoCloseable unwanted) {
      close(unwanted);
    }
    driver.runLocked(this::rest);
  }

  private void signal(Runnable signal) {
    try {
      signal.run();
    } catch (Throwable e) {
      cancel();
      Log.warn("Cancelled the subscriber of active message " + id + ", as it threw", e);
    }
  }

  private void close(AutoCloseable unwanted) {
    try {
      unwanted.close();
    } catch (Exception e) {
      Log.warn("Could not close what was read from active message " + id, e);
    }
  }
}
