package dev.ucxjava.internal.engine;

import dev.ucxjava.UcxException;
import dev.ucxjava.internal.memory.Accelerator.HostBuffer;
import dev.ucxjava.internal.memory.Handover;
import dev.ucxjava.internal.memory.MemoryOwner;
import dev.ucxjava.internal.ucx.Status;
import org.jspecify.annotations.Nullable;

/**
 * Something asked of the engine, from the call to its end. It may be over by the time the call
 * returns it; either way the caller must at once {@link #attach} an outcome.
 *
 * <p>Operations are reused and so grow old, and there G1 fences each store of a reference. Hence
 * the stage is kept as a number, and a reference that is likely to recur is stored only if it
 * differs.
 */
@SuppressWarnings("ReferenceEquality")
public abstract class Operation {
  enum Stage {
    /** UCX does not hold it: it waits for a message, for credit or for its connection's end. */
    WAITING,
    IN_FLIGHT,
    /** Reported as failed, though UCX still holds the request and so the memory. */
    ABANDONED,
    OVER;

    private static final Stage[] ALL = values();
  }

  final Engine engine;

  /** Its place among the pending operations of its connection or, lacking one, of the engine. */
  final Chain.Node<Operation> pendingNode = new Chain.Node<>(this);

  @Nullable Connection connection;
  @Nullable MemoryOwner memory;

  /** What UCX is given in place of device memory, if anything; see {@link Detours}. */
  @Nullable HostBuffer detour;

  /** What UCX is given in place of host memory that it might fail to register, if anything. */
  @Nullable Handover handover;

  /** Whether its end is to be reported only by a later {@link #report()}. */
  boolean heldBack;

  long since;
  long giveUpAt;
  boolean warnedAbout;

  private int stage;
  private @Nullable Outcome outcome;
  private boolean attached;
  private @Nullable UcxException failure;
  private long token;

  Operation(Engine engine) {
    this.engine = engine;
    enter(Stage.OVER);
  }

  /** Has the result reported, now if there is one. The token is for the outcome's own use. */
  public final void attach(Outcome outcome, long token) {
    this.token = token;
    if (isOver()) {
      outcome.ended(this);
      dispose();
    } else {
      reportTo(outcome);
    }
  }

  /** If it has succeeded already, disposes of it in place of {@link #attach} and returns true. */
  public final boolean disposeIfDone() {
    if (!isOver() || failure != null) {
      return false;
    }
    dispose();
    return true;
  }

  public final boolean isOver() {
    return stage() == Stage.OVER && !heldBack;
  }

  /** Gives up on it, and reports nothing. Returns false if it has to run to its end. */
  public boolean withdraw() {
    if (stage() == Stage.WAITING) {
      reportTo(Outcome.IGNORED);
      finish(null);
      return true;
    }
    if (endsUnobserved()) {
      reportTo(Outcome.IGNORED);
      return true;
    }
    return false;
  }

  public final @Nullable UcxException failure() {
    return failure;
  }

  public final long token() {
    return token;
  }

  public final @Nullable Connection connection() {
    return connection;
  }

  /** What it is and whom it concerns, for errors and reports. */
  abstract String describe();

  /** Whether nothing is lost if it finishes in flight with nobody listening. */
  boolean endsUnobserved() {
    return true;
  }

  /** Whether a lost connection, reported for this operation, is surely that of its own. */
  boolean speaksForConnection() {
    return true;
  }

  /** A last look at a request that has succeeded, before it is freed; 0 if there was none. */
  void succeeded(long request) {}

  /** Does what is left once UCX has finished with the host buffer, and returns any failure. */
  @Nullable UcxException endDetour(HostBuffer buffer) {
    return null;
  }

  /** Called at each tick while it is in flight. */
  void tick() {}

  /** Undoes the subclass's bookkeeping, before the result is reported. */
  void leave() {}

  /** Offers the object for reuse. */
  void recycle() {}

  final Stage stage() {
    return Stage.ALL[stage];
  }

  @SuppressWarnings("EnumOrdinal")
  final void enter(Stage next) {
    stage = next.ordinal();
  }

  final void concern(@Nullable Connection other) {
    if (connection != other) {
      connection = other;
    }
  }

  final void begin(@Nullable Connection connection, @Nullable MemoryOwner memory) {
    this.enter(Stage.WAITING);
    concern(connection);
    this.memory = memory;
    this.since = engine.now;
    this.giveUpAt = Engine.NEVER;
    this.warnedAbout = false;
  }

  /** Lists it as pending, so that it fails with its connection and shows in reports. */
  final void enlist() {
    pendingNode.unlink();
    (connection == null ? engine.unboundOperations : connection.operations).add(pendingNode);
  }

  /** Fails it because the connection takes no more sends. */
  final void turnAway(Connection to) {
    if (to.lostWith != 0 && !to.hasEnded()) {
      // The end is a few steps away, and knows the reason.
      enlist();
    } else {
      finish(to.cutShort(describe()));
    }
  }

  /** Takes what a call returned that was posted under {@link RequestTable#nextSlot()}. */
  final void posted(long result) {
    if (Status.isRequest(result)) {
      enter(Stage.IN_FLIGHT);
      engine.requests.add(this, result);
      enlist();
    } else {
      completed((int) result);
    }
  }

  /** Takes UCX's verdict. */
  final void completed(int status) {
    if (stage() == Stage.ABANDONED) {
      dispose();
    } else if (status == Status.OK) {
      finish(detour == null ? null : endDetour(detour));
    } else if (connection == null || !Status.isConnectionLoss(status)) {
      finish(Failures.ofOperation(describe(), status));
    } else if (connection.hasEnded()) {
      finish(connection.cutShort(describe()));
    } else if (speaksForConnection()) {
      // The connection's end will fail it, with a better reason than this status.
      enter(Stage.WAITING);
      enlist();
      engine.connections.markLost(connection, status);
    } else {
      finish(Failures.ofOperation(describe(), status));
    }
  }

  final void finish(@Nullable UcxException failure) {
    conclude(Stage.OVER, failure);
    if (!heldBack) {
      report();
    }
  }

  /** Reports a finished operation, unless {@link #attach} is yet to come. */
  final void report() {
    if (attached && outcome != null) {
      outcome.ended(this);
      dispose();
    }
  }

  /** Fails it although UCX has not let go. Its memory stays retained until UCX does. */
  final void abandon(UcxException failure) {
    conclude(Stage.ABANDONED, failure);
    if (attached && outcome != null) {
      outcome.ended(this);
    }
  }

  private void reportTo(Outcome listener) {
    attached = true;
    if (outcome != listener) {
      outcome = listener;
    }
  }

  private void conclude(Stage last, @Nullable UcxException failure) {
    this.enter(last);
    this.failure = failure;
    pendingNode.unlink();
    leave();
  }

  private void dispose() {
    if (detour != null) {
      detour.giveBack().run();
      detour = null;
    }
    if (handover != null) {
      handover.release().run();
      handover = null;
    }
    if (memory != null) {
      memory.release(engine.host);
      memory = null;
    }
    enter(Stage.OVER);
    if (outcome != null && !outcome.isShared()) {
      outcome = null;
    }
    attached = false;
    failure = null;
    recycle();
  }
}
