package dev.ucxjava.internal.simulation;

import dev.ucxjava.BackPressureException;
import dev.ucxjava.MessageTooLargeException;
import dev.ucxjava.UcxException;
import dev.ucxjava.internal.connection.Operation;
import dev.ucxjava.internal.connection.Outcome;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;
import java.util.function.Predicate;

/** One operation of the user's. It must end exactly once, and fail only for a reason. */
final class Call implements Outcome {
  final End end;

  private final Trace.Words what;
  private final List<Space> spaces = new ArrayList<>();
  private Consumer<Operation> onEnd = _ -> {};
  private Runnable onWithdrawn = () -> {};
  private Runnable onUnsent = () -> {};
  private Predicate<UcxException> excuse = _ -> false;
  private Operation operation;
  private boolean awaitsPeer;
  private boolean fromAnyPeer;
  private boolean over;

  Call(End end, Object... what) {
    this.end = end;
    this.what = new Trace.Words(what);
    end.note("starts", this);
  }

  /** Runs inside the engine, as an outcome does. */
  Call then(Consumer<Operation> action) {
    onEnd = action;
    return this;
  }

  Call ifWithdrawn(Runnable action) {
    onWithdrawn = action;
    return this;
  }

  /** For a message that will never leave: it was refused at once, or withdrawn from the backlog. */
  Call ifUnsent(Runnable action) {
    onUnsent = action;
    return this;
  }

  /** Names the failures that it may have on a healthy link. */
  Call mayFail(Predicate<UcxException> reason) {
    excuse = reason;
    return this;
  }

  /** It is a receive, and so may wait for as long as a sender could still send. */
  Call awaitingPeer(boolean any) {
    awaitsPeer = true;
    fromAnyPeer = any;
    return this;
  }

  /** Keeps the space until the end. */
  Call using(Space space) {
    spaces.add(space);
    return this;
  }

  Call watch(Operation started) {
    operation = started;
    if (started.isOver() && started.failure() != null) {
      onUnsent.run();
    }
    end.world.calls.add(this);
    started.attach(this, 0);
    return this;
  }

  boolean isOver() {
    return over;
  }

  /** Whether it may be pending after all messages have been taken. */
  boolean mayWait() {
    return awaitsPeer && (fromAnyPeer || !end.hasEnded());
  }

  void cancel() {
    end.note("cancels", this);
    if (operation.getClass().getSimpleName().equals("SendOperation")) {
      end.retractable.put((long) Checks.peek(operation, "deferredAs"), onUnsent);
    }
    int queued = end.connection.flow().backlog().size();
    if (operation.withdraw()) {
      leave();
      onWithdrawn.run();
      spaces.forEach(Space::close);
    }
    if (end.connection.flow().backlog().size() < queued) {
      end.note("never sends it");
      onUnsent.run();
    }
  }

  @Override
  public void ended(Operation ended) {
    UcxException failure = ended.failure();
    end.note(failure == null ? "completes" : "fails", this, failure == null ? "" : failure);
    leave();
    end.require(failure == null || isExcused(ended), this, "failed for no reason:", failure);
    onEnd.accept(ended);
    spaces.forEach(Space::close);
  }

  @Override
  public String toString() {
    return "[" + what + "]";
  }

  private boolean isExcused(Operation failed) {
    if (failed.connection() == null) {
      return end.node.destroyed;
    }
    End on = End.of(failed.connection());
    return switch (failed.failure()) {
      case MessageTooLargeException _ when failed.size() > on.peer.node.settings.maxMessageSize() ->
          true;
      case BackPressureException _ when on.connection.flow().isQueueFull() -> true;
      case UcxException failure -> excuse.test(failure) || !on.link.isHealthy();
    };
  }

  private void leave() {
    end.require(!over, this, "ended twice");
    over = true;
    end.world.calls.remove(this);
  }
}
