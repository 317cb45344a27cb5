package dev.ucxjava.internal.engine;

import dev.ucxjava.BackPressureException;
import dev.ucxjava.CloseTimeoutException;
import dev.ucxjava.UcxException;
import dev.ucxjava.internal.engine.Access.Form;
import dev.ucxjava.internal.engine.WireFormat.Kind;
import dev.ucxjava.internal.memory.MemoryOwner;
import dev.ucxjava.internal.ucx.UcpRemoteKey;
import java.lang.foreign.MemorySegment;
import java.util.ArrayDeque;
import org.jspecify.annotations.Nullable;

/**
 * Access to one region of a peer's, and the order among the operations on it. A fence is a flush
 * that holds back what follows: UCX's own can spin without a deadline.
 *
 * <p>Offsets and sizes have been checked. A method takes over the reference to {@code memory}.
 */
public final class Attachment {
  /** Called from inside the engine, so they may only record. */
  public interface Events {
    void opened(Attachment attachment);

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
  final Key key;

  /** Where this process has the region mapped, or 0. */
  long mappedAt;

  private final Engine engine;
  private final long number;
  private final Events events;

  /** The operations that no fence holds back, oldest first. Only the last can be a fence. */
  private final Chain<Access> admitted = new Chain<>();

  private final Chain<Access> held = new Chain<>();

  /** The atomics that the owner has yet to answer, which it does in order. */
  private final ArrayDeque<Access> asked = new ArrayDeque<>();

  private State state = State.REQUESTED;
  private @Nullable UcpRemoteKey remoteKey;
  private @Nullable UcxException refusal;
  private @Nullable Access fence;
  private boolean unflushed;
  private int barriers;

  /** Operations that have not been disposed of, and so may still use the key. */
  private int keyUsers;

  private long started;
  private long releaseBy = Engine.NEVER;
  private final UnreportedFailures failures = new UnreportedFailures();

  Attachment(Engine engine, Connection connection, long number, Key key, Events events) {
    this.engine = engine;
    this.connection = connection;
    this.number = number;
    this.key = key;
    this.events = events;
  }

  /** Refuses memory that cannot take part. For any thread; drops the reference if it throws. */
  public static @Nullable MemoryOwner checked(@Nullable MemoryOwner memory) {
    if (memory != null) {
      try {
        RegionMemory.requireHost(memory);
      } catch (IllegalArgumentException e) {
        memory.release();
        throw e;
      }
    }
    return memory;
  }

  public Operation put(long offset, MemorySegment data, @Nullable MemoryOwner memory) {
    Access put = prepare(Form.PUT, offset, data.byteSize(), memory);
    try {
      put.readFrom(data);
    } catch (RuntimeException e) {
      put.withdraw();
      throw e;
    }
    return start(put);
  }

  public Operation get(long offset, MemorySegment into, @Nullable MemoryOwner memory) {
    Access get = prepare(Form.GET, offset, into.byteSize(), memory);
    get.writeTo(into);
    return start(get);
  }

  public Access atomic(AtomicRequest request) {
    if (!engine.managed && mappedAt == 0 && !engine.attachments.usesUcxAtomics()) {
      throw new UnsupportedOperationException(
          "this UCX has no atomics together with failure detection; use the managed wire, or"
              + " peerFailureDetection(false) on both sides");
    }
    Access atomic = prepare(Form.ATOMIC, request.offset(), request.width(), null);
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
      tellOwner();
      end(reason);
    } else if (state == State.OPEN) {
      Access last = start(prepare(Form.FENCE, 0, 0, null));
      state = State.RELEASING;
      refusal = reason;
      releaseBy = engine.after(engine.settings.closeTimeout());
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

  /** The owner has answered, or the endpoint is ready. */
  void open(@Nullable UcxException failure) {
    if (state != State.REQUESTED || connection.lostWith != 0) {
      return;
    }
    if (failure != null) {
      end(failure);
      return;
    }
    try {
      remoteKey = UcpRemoteKey.unpack(engine.worker, connection.endpoint, key.raw());
    } catch (UcxException e) {
      release(new UcxException(describeAttaching() + ": " + e.getMessage(), e.status()));
      return;
    }
    mappedAt = remoteKey.localAddress(key.address());
    engine.attachments.keyed.add(this);
    state = State.OPEN;
    events.opened(this);
  }

  void end(@Nullable UcxException failure) {
    if (state != State.ENDED) {
      state = State.ENDED;
      refusal = refusal == null ? failure : refusal;
      connection.attachments.remove(number);
      if (keyUsers == 0) {
        destroyKey();
      }
      engine.requestStep();
      events.ended(failure);
    }
  }

  /** Reports a release that is overdue. It goes on, as UCX cannot take operations back. */
  void tick() {
    if (state == State.RELEASING && engine.now >= releaseBy) {
      releaseBy = Engine.NEVER;
      events.ended(
          new CloseTimeoutException(
              "the operations on "
                  + this
                  + " did not finish within "
                  + Failures.format(engine.settings.closeTimeout())
                  + " (closeTimeout)"));
    }
  }

  /** Admits what a fence no longer holds, and starts a flush or fence whose turn has come. */
  void advance() {
    while (isConnected()) {
      Access next = fence != null ? null : held.first();
      Access oldest = admitted.first();
      if (next != null) {
        next.orderNode.unlink();
        admit(next);
      } else if (oldest != null
          && oldest.isBarrier()
          && oldest.stage() == Operation.Stage.WAITING) {
        pass(oldest);
      } else {
        return;
      }
    }
  }

  void ask(Access atomic, AtomicRequest request) {
    asked.add(atomic);
    engine.sender.control(connection, Kind.ATOMIC, number, request.encode());
    engine.requestStep();
  }

  /** Takes the owner's answer, and returns false if it was not asked. */
  boolean answered(long old) {
    Access atomic = asked.poll();
    if (atomic != null) {
      atomic.answered(old);
    }
    return atomic != null;
  }

  /** Takes note of an operation's end, before it is reported. */
  void left(Access access) {
    access.orderNode.unlink();
    if (access.failure() != null && access.form != Form.FLUSH) {
      failures.add(access.number, access.failure());
    }
    if (access.number > 0 && access.isBarrier()) {
      barriers--;
      fence = access.equals(fence) ? null : fence;
      unflushed |= access.failure() != null;
    }
    if (barriers > 0 || !held.isEmpty()) {
      engine.attachments.advanceLater(this);
    }
  }

  void disposed() {
    if (--keyUsers == 0 && state == State.ENDED) {
      destroyKey();
    }
  }

  void destroyKey() {
    if (remoteKey != null) {
      remoteKey.destroy();
      remoteKey = null;
      engine.attachments.keyed.remove(this);
    }
  }

  private Access prepare(Form form, long offset, long size, @Nullable MemoryOwner memory) {
    Access access = engine.attachments.spares.take();
    if (access == null) {
      access = new Access(engine);
    }
    access.prepare(this, form, offset, size, memory);
    keyUsers++;
    return access;
  }

  private Access start(Access access) {
    access.number = ++started;
    barriers += access.isBarrier() ? 1 : 0;
    if (refusal != null) {
      access.finish(refusal);
      return access;
    }
    if (!access.isBarrier() && connection.flow.queuedBytes >= engine.sendQueueLimit) {
      access.finish(
          new BackPressureException(
              access.describe() + " refused: too many operations are unfinished (sendQueueLimit)"));
      return access;
    }
    if (fence != null || !held.isEmpty() || !isConnected()) {
      held.add(access.orderNode);
      access.enlist();
    } else {
      admit(access);
    }
    if (access.isBarrier()) {
      advance();
    } else if (!access.isOver()) {
      access.countAsQueued();
    }
    return access;
  }

  private void admit(Access access) {
    admitted.add(access.orderNode);
    if (access.isBarrier()) {
      fence = access.form == Form.FENCE ? access : null;
      access.enlist();
    } else if (failures.fencedOff() != null) {
      access.finish(failures.fencedOff());
    } else if (remoteKey != null) {
      unflushed |= access.form == Form.PUT;
      access.post(remoteKey);
    }
  }

  /** Everything before it has ended, but only a flush shows that a put has arrived. */
  private void pass(Access barrier) {
    if (barrier.form == Form.FENCE) {
      failures.fence(barrier.number);
    }
    UcxException failure = barrier.form == Form.FLUSH ? failures.report(barrier.number) : null;
    if (failure != null) {
      barrier.finish(failure);
    } else if (unflushed) {
      unflushed = admitted.size() > 1;
      barrier.posted(connection.flush(engine.requests.nextSlot()));
    } else {
      barrier.finish(null);
    }
  }

  private void drained(@Nullable UcxException failure) {
    if (failure == null) {
      tellOwner();
    }
    end(failure);
  }

  private void tellOwner() {
    if (engine.managed) {
      engine.protocol.say(connection, Kind.RELEASE, number);
    }
  }

  private boolean isConnected() {
    return connection.lostWith == 0 && !connection.hasEnded();
  }
}
