package dev.ucxjava.internal.connection;

import dev.ucxjava.UcxException;
import dev.ucxjava.internal.collections.Chain;
import dev.ucxjava.internal.lane.LaneStatus;
import dev.ucxjava.internal.lane.Transfer;
import dev.ucxjava.internal.memory.MemoryOwner;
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
public abstract class Operation extends Transfer {
  protected enum Stage {
    /** No lane holds it: it waits for a message, for credit or for its connection's end. */
    WAITING,
    IN_FLIGHT,
    /** Reported as failed, though a lane still holds it and so the memory. */
    ABANDONED,
    OVER;

    private static final Stage[] ALL = values();
  }

  protected final Operations operations;

  /** Whether its end is to be reported only by a later {@link #report()}. */
  protected boolean heldBack;

  /** Its place among the pending operations of its connection or, lacking one, of the engine. */
  private final Chain.Node<Operation> pendingNode = new Chain.Node<>(this);

  private @Nullable Connection connection;
  private int stage;
  private @Nullable Outcome outcome;
  private boolean attached;
  private @Nullable UcxException failure;
  private long token;
  private long since;
  private long giveUpAt;
  private boolean reportedAsStalled;

  protected Operation(Operations operations) {
    this.operations = operations;
    enter(Stage.OVER);
  }

  /** Has the result reported, now if there is one. The token is for the outcome's own use. */
  public void attach(Outcome outcome, long token) {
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

  public final boolean isWaiting() {
    return stage() == Stage.WAITING;
  }

  @Override
  public final boolean isAwaited() {
    return stage() == Stage.IN_FLIGHT;
  }

  /** Gives up on it, and reports nothing. Returns false if it has to run to its end. */
  public boolean withdraw() {
    if (isWaiting()) {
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

  /** The time of the tick before it began. */
  public final long since() {
    return since;
  }

  /** What it is and whom it concerns, for errors and reports. */
  public abstract String describe();

  /** What it is waiting for, for reports. */
  public String describeWait() {
    return isWaiting() ? "waiting for a message" : "under way";
  }

  /** Whether reports list it, as the user knows of it. */
  public boolean isListed() {
    return true;
  }

  /** Whether it waits for nothing but a new message of the peer's. */
  public boolean awaitsMessage() {
    return false;
  }

  /** Returns true once, when it has been pending for that long. */
  public final boolean becomesStalled(long nanos, long previousTick) {
    long now = operations.clock().now();
    if (since == previousTick) {
      // It may have only just begun: a poller's ticks can be far apart.
      since = now - 1;
      return false;
    }
    boolean stalled = now - since >= nanos && !reportedAsStalled;
    reportedAsStalled |= stalled;
    return stalled;
  }

  /** Lists it as pending, so that it fails with its connection and shows in reports. */
  public final void enlist() {
    pendingNode.unlink();
    operations.pendingOn(connection).add(pendingNode);
  }

  /** One end may end others, whose objects may be in use again by then. */
  final boolean isPendingOn(Connection other) {
    return pendingNode.isLinked() && connection == other;
  }

  /** Its connection has ended. */
  protected void connectionEnded(Connection ended) {
    if (isWaiting()) {
      finish(ended.cutShort(this));
    } else {
      giveUpAt(operations.clock().after(Connection.GRACE));
    }
  }

  /** Reports it once more, for one of several calls that it stands for. */
  protected final void reportAs(Outcome listener, long itsToken) {
    token = itsToken;
    listener.ended(this);
  }

  protected final void letRunUnobserved() {
    reportTo(Outcome.IGNORED);
  }

  /** Undoes {@link #enlist()}, where others stand for it. */
  protected final void delist() {
    pendingNode.unlink();
  }

  /** Fails it because the connection takes no more sends. */
  public final void turnAway(Connection to) {
    if (to.isEnding()) {
      // The end is a few steps away, and knows the reason.
      enlist();
    } else {
      finish(to.cutShort(this));
    }
  }

  /** Takes the {@link LaneStatus} with which a lane has answered it. */
  public final void posted(int status) {
    if (LaneStatus.isPending(status)) {
      enter(Stage.IN_FLIGHT);
      enlist();
    } else {
      completed(status);
    }
  }

  /** Has it abandoned if it is still in flight at that time. */
  public final void giveUpAt(long deadline) {
    giveUpAt = deadline;
  }

  @Override
  public final void completed(int status) {
    if (stage() == Stage.ABANDONED) {
      dispose();
    } else if (status == LaneStatus.OK) {
      succeeded();
      finish(null);
    } else if (connection == null || !LaneStatus.isConnectionLoss(status)) {
      finish(Failures.ofOperation(describe(), status));
    } else if (connection.hasEnded()) {
      finish(connection.cutShort(this));
    } else if (speaksForConnection()) {
      // The connection's end will fail it, with a better reason than this status.
      enter(Stage.WAITING);
      enlist();
      connection.lose(status, null);
    } else {
      finish(Failures.ofOperation(describe(), status));
    }
  }

  @Override
  public final void tick() {
    if (operations.clock().hasPassed(giveUpAt)) {
      abandon(Failures.stalled(this));
    }
  }

  /** Ends it: in success if the failure is null. No lane may hold it. */
  public final void finish(@Nullable UcxException failure) {
    conclude(Stage.OVER, failure);
    if (!heldBack) {
      report();
    }
  }

  @Override
  public final void abandon(UcxException failure) {
    conclude(Stage.ABANDONED, failure);
    if (attached && outcome != null) {
      outcome.ended(this);
    }
  }

  /** Whether nothing is lost if it finishes in flight with nobody listening. */
  protected boolean endsUnobserved() {
    return true;
  }

  /** Whether a lost connection, reported for this operation, is surely that of its own. */
  protected boolean speaksForConnection() {
    return true;
  }

  /** The failure to report in place of that one. */
  protected UcxException explain(UcxException failure) {
    return failure;
  }

  /** Called when a lane has carried it out. */
  protected void succeeded() {}

  /** Undoes the subclass's bookkeeping, before the result is reported. */
  protected void leave() {}

  /** Offers the object for reuse. */
  protected void recycle() {}

  /** Starts a use of this object, and takes over the reference to the memory. */
  protected final void begin(@Nullable Connection connection, @Nullable MemoryOwner memory) {
    enter(Stage.WAITING);
    concern(connection);
    this.memory = memory;
    this.since = operations.clock().now();
    this.giveUpAt = Clock.NEVER;
    this.reportedAsStalled = false;
  }

  protected final void concern(@Nullable Connection other) {
    if (connection != other) {
      connection = other;
    }
  }

  protected final Stage stage() {
    return Stage.ALL[stage];
  }

  @SuppressWarnings("EnumOrdinal")
  protected final void enter(Stage next) {
    stage = next.ordinal();
  }

  /** Reports a finished operation, unless {@link #attach} is yet to come. */
  protected final void report() {
    if (attached && outcome != null) {
      outcome.ended(this);
      dispose();
    }
  }

  private void reportTo(Outcome listener) {
    attached = true;
    if (outcome != listener) {
      outcome = listener;
    }
  }

  private void conclude(Stage last, @Nullable UcxException failure) {
    enter(last);
    this.failure = failure == null ? null : explain(failure);
    pendingNode.unlink();
    leave();
  }

  private void dispose() {
    if (memory != null) {
      operations.release(memory);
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
