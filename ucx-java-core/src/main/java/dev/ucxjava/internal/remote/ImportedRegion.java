package dev.ucxjava.internal.remote;

import dev.ucxjava.BackPressureException;
import dev.ucxjava.CloseTimeoutException;
import dev.ucxjava.UcxException;
import dev.ucxjava.internal.collections.Chain;
import dev.ucxjava.internal.connection.Clock;
import dev.ucxjava.internal.connection.Connection;
import dev.ucxjava.internal.connection.Failures;
import dev.ucxjava.internal.connection.Operation;
import dev.ucxjava.internal.connection.Outcome;
import dev.ucxjava.internal.lane.Lane;
import dev.ucxjava.internal.lane.Mapping;
import dev.ucxjava.internal.lane.RemoteMemory;
import dev.ucxjava.internal.memory.MemoryOwner;
import dev.ucxjava.internal.memory.RangeTable;
import dev.ucxjava.internal.remote.RegionOperation.Form;
import java.lang.foreign.MemorySegment;
import java.util.ArrayDeque;
import java.util.Objects;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Access to one region of a peer's, and the order among the operations on it. A fence is a flush
 * that holds back what follows: UCX's own can spin without a deadline.
 *
 * <p>Offsets and sizes have been checked. A method takes over the reference to {@code memory}.
 */
public final class ImportedRegion {
  /** Called from inside the engine, so they may only record. */
  public interface Events {
    void opened(ImportedRegion region);

    /**
     * It is over, whether it opened or not; in order if the failure is null. The first call counts.
     */
    void ended(@Nullable UcxException failure);
  }

  private enum State {
    REQUESTED,
    OPEN,
    /** It takes no more, and waits for what it has taken. */
    RELEASING,
    ENDED
  }

  final Connection connection;
  final RegionKey key;

  final long number;

  private final Imports imports;
  private final Events events;

  /** The operations that no fence holds back, oldest first. Only the last can be a fence. */
  private final Chain<RegionOperation> admitted = new Chain<>();

  private final Chain<RegionOperation> held = new Chain<>();

  /** The atomics that the owner has yet to answer, which it does in order. */
  private final ArrayDeque<RegionOperation> asked = new ArrayDeque<>();

  private State state = State.REQUESTED;
  private @Nullable RemoteMemory remote;
  private @Nullable UcxException refusal;
  private @Nullable RegionOperation fence;
  private boolean unflushed;
  private int barriers;

  /** Operations that have not been disposed of, and so may still use the key. */
  private int keyUsers;

  private long started;
  private long releaseBy = Clock.NEVER;
  private final UnreportedFailures failures = new UnreportedFailures();

  ImportedRegion(
      Imports imports, Connection connection, long number, RegionKey key, Events events) {
    this.imports = imports;
    this.connection = connection;
    this.number = number;
    this.key = key;
    this.events = events;
  }

  /** Refuses memory that cannot take part. For any thread; drops the reference if it throws. */
  public @Nullable MemoryOwner checked(@Nullable MemoryOwner memory) {
    if (memory != null && memory.kind().isOnDevice() && !imports.leasing.servesDevices()) {
      memory.release();
      throw new IllegalArgumentException(Mapping.HOST_ONLY);
    }
    return memory;
  }

  public Operation put(long offset, MemorySegment data, @Nullable MemoryOwner memory) {
    RegionOperation put = prepare(Form.PUT, offset, data.byteSize(), memory);
    try {
      put.readFrom(data);
    } catch (RuntimeException e) {
      put.withdraw();
      throw e;
    }
    return start(put);
  }

  public Operation get(long offset, MemorySegment into, @Nullable MemoryOwner memory) {
    RegionOperation get = prepare(Form.GET, offset, into.byteSize(), memory);
    get.writeTo(into);
    return start(get);
  }

  /** The memory is the segment's own, or a block that holds the ranges end to end. */
  public Operation put(RangeTable ranges, MemorySegment local, MemoryOwner memory) {
    RegionOperation put = prepare(Form.PUT, 0, ranges.size(), memory);
    put.useRanges(ranges, local);
    return start(put);
  }

  /** The memory is the segment's own, or a block with room for the ranges end to end. */
  public Operation get(RangeTable ranges, MemorySegment local, MemoryOwner memory) {
    RegionOperation get = prepare(Form.GET, 0, ranges.size(), memory);
    get.useRanges(ranges, local);
    return start(get);
  }

  /**
   * Tells, from inside the engine, when the put just started has taken effect, or why it has not.
   */
  public void afterArrivalOf(Operation put, Consumer<@Nullable UcxException> next) {
    @Nullable UcxException[] ofPut = new UcxException[1];
    put.attach(ended -> ofPut[0] = ended.failure(), 0);
    start(prepare(Form.ARRIVAL, 0, 0, null))
        .attach(ended -> next.accept(ofPut[0] != null ? ofPut[0] : ended.failure()), 0);
  }

  public RegionOperation atomic(AtomicRequest request) {
    if (remote != null && imports.leasing.atomicsOn(remote) == Leasing.AtomicsBy.NOBODY) {
      throw new UnsupportedOperationException(
          "this UCX has no atomics together with failure detection; use the managed wire, or"
              + " peerFailureDetection(false) on both sides");
    }
    RegionOperation atomic = prepare(Form.ATOMIC, request.offset(), request.width(), null);
    atomic.operateWith(request);
    return start(atomic);
  }

  public Operation flush() {
    return start(prepare(Form.FLUSH, 0, 0, null));
  }

  public void fence() {
    start(prepare(Form.FENCE, 0, 0, null)).attach(Outcome.IGNORED, 0);
  }

  /** Lets what was started take effect, and then ends. Later operations fail for that reason. */
  public void release(UcxException reason) {
    if (state == State.REQUESTED) {
      imports.leasing.release(this);
      end(reason);
    } else if (state == State.OPEN) {
      RegionOperation last = start(prepare(Form.FENCE, 0, 0, null));
      state = State.RELEASING;
      refusal = reason;
      releaseBy = imports.operations.clock().after(imports.closeTimeout);
      last.attach(ended -> drained(ended.failure()), 0);
    }
  }

  @Override
  public String toString() {
    return "the region of " + key.size() + " bytes at " + connection;
  }

  String describeAttaching() {
    return "attaching to " + this;
  }

  /** The owner has answered, or the lane is ready. The bytes are for {@link Lane#reach}. */
  void open(@Nullable UcxException failure, byte[] laneKey) {
    if (state != State.REQUESTED || connection.isLost()) {
      return;
    }
    if (failure != null) {
      end(failure);
      return;
    }
    try {
      remote = connection.lane().reach(laneKey, key.address(), key.size(), number);
    } catch (UcxException e) {
      release(new UcxException(describeAttaching() + ": " + e.getMessage(), e.status()));
      return;
    }

    imports.holdsKey(this, true);
    state = State.OPEN;
    events.opened(this);
  }

  void end(@Nullable UcxException failure) {
    if (state != State.ENDED) {
      state = State.ENDED;
      refusal = refusal == null ? failure : refusal;
      imports.ended(this);
      if (keyUsers == 0) {
        releaseKey();
      }

      events.ended(failure);
    }
  }

  /** Reports a release that is overdue. It goes on, as UCX cannot take operations back. */
  void tick() {
    if (state == State.RELEASING && imports.operations.clock().hasPassed(releaseBy)) {
      releaseBy = Clock.NEVER;
      events.ended(
          new CloseTimeoutException(
              "the operations on "
                  + this
                  + " did not finish within "
                  + Failures.format(imports.closeTimeout)
                  + " (closeTimeout)"));
    }
  }

  /** Admits what a fence no longer holds, and starts a flush or fence whose turn has come. */
  void advance() {
    while (connection.isAlive()) {
      RegionOperation next = fence != null ? null : held.first();
      RegionOperation oldest = admitted.first();
      if (next != null) {
        next.orderNode.unlink();
        admit(next);
      } else if (oldest != null && oldest.isBarrier() && oldest.isWaiting()) {
        pass(oldest);
      } else {
        return;
      }
    }
  }

  void ask(RegionOperation atomic, AtomicRequest request) {
    asked.add(atomic);
    imports.askOwner(this, request);
  }

  /** Takes the owner's answer, and returns false if it was not asked. */
  boolean answered(long old) {
    RegionOperation atomic = asked.poll();
    if (atomic != null) {
      atomic.answered(old);
    }
    return atomic != null;
  }

  /** Takes note of an operation's end, before it is reported. */
  void left(RegionOperation operation) {
    operation.orderNode.unlink();
    if (operation.failure() != null && operation.form != Form.FLUSH) {
      failures.add(operation.number, operation.failure());
    }
    if (operation.number > 0 && operation.isBarrier()) {
      barriers--;
      fence = operation.equals(fence) ? null : fence;
      unflushed |= operation.failure() != null;
    }
    if (barriers > 0 || !held.isEmpty()) {
      imports.advanceLater(this);
    }
  }

  void disposed() {
    if (--keyUsers == 0 && state == State.ENDED) {
      releaseKey();
    }
  }

  void releaseKey() {
    if (remote != null) {
      remote.release();
      remote = null;
      imports.holdsKey(this, false);
    }
  }

  private RegionOperation prepare(Form form, long offset, long size, @Nullable MemoryOwner memory) {
    RegionOperation operation = imports.takeOperation();
    operation.prepare(this, form, offset, size, memory);
    keyUsers++;
    return operation;
  }

  private RegionOperation start(RegionOperation operation) {
    operation.number = ++started;
    barriers += operation.isBarrier() ? 1 : 0;
    if (refusal != null) {
      operation.finish(refusal);
      return operation;
    }
    if (!operation.isBarrier() && connection.flow().isQueueFull()) {
      operation.finish(
          new BackPressureException(
              operation.describe()
                  + " refused: too many operations are unfinished (sendQueueLimit)"));
      return operation;
    }
    if (fence != null || !held.isEmpty() || !connection.isAlive()) {
      held.add(operation.orderNode);
      operation.enlist();
    } else {
      admit(operation);
    }
    if (operation.isBarrier()) {
      advance();
    } else if (!operation.isOver()) {
      operation.countAsQueued();
    }
    return operation;
  }

  private void admit(RegionOperation operation) {
    admitted.add(operation.orderNode);
    if (operation.isBarrier()) {
      fence = operation.form == Form.FENCE ? operation : null;
      operation.enlist();
    } else if (failures.fencedOff() != null) {
      operation.finish(failures.fencedOff());
    } else if (remote != null) {
      unflushed |= operation.form == Form.PUT;
      operation.post(remote);
    }
  }

  /** Everything before it has ended, but only a flush shows that a put has arrived. */
  private void pass(RegionOperation barrier) {
    if (barrier.form == Form.FENCE) {
      failures.fence(barrier.number);
    }
    UcxException failure = barrier.form == Form.FLUSH ? failures.report(barrier.number) : null;
    if (failure != null) {
      barrier.finish(failure);
    } else if (unflushed) {
      unflushed = admitted.size() > 1;
      barrier.posted(Objects.requireNonNull(remote).flush(barrier));
    } else {
      barrier.finish(null);
    }
  }

  private void drained(@Nullable UcxException failure) {
    if (failure == null) {
      imports.leasing.release(this);
    }
    end(failure);
  }
}
