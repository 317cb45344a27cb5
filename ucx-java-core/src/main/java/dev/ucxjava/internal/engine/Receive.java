package dev.ucxjava.internal.engine;

import dev.ucxjava.UcxException;
import dev.ucxjava.internal.memory.Accelerator.HostBuffer;
import dev.ucxjava.internal.memory.Block;
import dev.ucxjava.internal.memory.MemoryOwner;
import dev.ucxjava.internal.ucx.Status;
import java.lang.foreign.MemorySegment;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * A receive. {@link Receiver#prepare} gives one that takes a message of any size into the pool;
 * {@link #into} or {@link #claiming} change that before it is started.
 */
@SuppressWarnings({"ReferenceEquality", "MemorySegmentReferenceEquality"})
public final class Receive extends Operation {
  /** The mask that compares all bits. */
  public static final long EXACT = -1;

  final Chain.Node<Receive> postedNode = new Chain.Node<>(this);

  /** Whether it takes any peer's messages; {@link #connection} is the sender once one matches. */
  boolean fromAny;

  /** Whether {@link #target} is this receive's, and not left from an earlier one. */
  boolean aimed;

  /** The tag wanted, and after a match the message's. */
  long tag;

  long mask;
  long order;
  long address;
  long capacity;
  long size;
  @Nullable MemorySegment target;
  long targetOffset;
  boolean staged;
  boolean claims;
  boolean matched;
  boolean forBody;
  boolean fetching;

  /** What it adds to {@link Liveness#bytesUnderWay}. */
  long unseenBytes;

  /** Whether {@link #milestones} are planted for this message. */
  boolean marked;

  final Milestones milestones = new Milestones();

  @Nullable Inbound claimed;

  /** The unfinished request whose reply it waits for. */
  private @Nullable SentRequest request;

  Receive(Engine engine) {
    super(engine);
  }

  /**
   * Receives into the segment, and takes over the reference to {@code memory}. If that is null the
   * message goes to the pool, for the outcome to copy.
   */
  public Receive into(
      MemorySegment segment, long offset, long capacity, @Nullable MemoryOwner memory) {
    this.memory = memory;
    this.address = memory == null ? 0 : memory.addressOf(segment, offset);
    this.capacity = capacity;
    if (target != segment) {
      target = segment;
    }
    this.aimed = true;
    this.targetOffset = offset;
    this.staged = memory == null;
    return this;
  }

  /** Only claims the message, for the outcome to fetch or drop. */
  public Receive claiming() {
    claims = true;
    return this;
  }

  public long tag() {
    return tag;
  }

  public long size() {
    return size;
  }

  /** Who sent the message, where the wire tells. */
  public @Nullable Connection sender() {
    return engine.managed ? connection : null;
  }

  /** The segment that the outcome has to copy the message to from the block, if any. */
  public @Nullable MemorySegment copyTarget() {
    return staged ? target : null;
  }

  public long copyOffset() {
    return targetOffset;
  }

  /** Hands over the block that a pooled receive has filled. */
  public Block takeBlock() {
    Block block = (Block) Objects.requireNonNull(memory);
    memory = null;
    return block;
  }

  /** The message that a claiming receive has got. */
  public Inbound claimed() {
    return Objects.requireNonNull(claimed);
  }

  /** Whom it takes messages from, or null for any peer. */
  @Nullable Connection source() {
    return fromAny ? null : connection;
  }

  boolean hasLostItsMemory() {
    return (aimed && target != null && !target.scope().isAlive())
        || (memory != null && memory.isClosed());
  }

  /**
   * Ties it to the send of its request: it fails with that, withdraws it, and is not over before
   * it. A claim is not held back, as the peer may keep the request until its reply is fetched.
   */
  void follow(SentRequest sent) {
    if (sent.isUnfinished()) {
      request = sent;
      sent.follower = this;
      heldBack = !claims;
    }
  }

  /** Unties it from its request, and returns that. */
  @Nullable SentRequest unfollow() {
    SentRequest sent = request;
    if (sent != null) {
      sent.follower = null;
      request = null;
      heldBack = false;
    }
    return sent;
  }

  void requestEnded(@Nullable UcxException failure) {
    unfollow();
    if (isOver()) {
      report();
    } else if (failure != null && stage() == Stage.WAITING) {
      finish(failure);
    }
  }

  @Override
  public boolean withdraw() {
    boolean onlyHeldBack = heldBack && stage() == Stage.OVER;
    withdrawRequest();
    if (!onlyHeldBack) {
      return super.withdraw();
    }
    discard();
    return true;
  }

  /** Disposes of a receive that has no outcome yet, and no message. */
  void discard() {
    if (isOver()) {
      attach(Outcome.IGNORED, 0);
    } else {
      withdraw();
    }
  }

  @Override
  String describe() {
    String what =
        forBody
            ? "of the body of active message " + tag
            : engine.describeTag(tag)
                + (mask == EXACT || matched ? "" : " under mask 0x" + Long.toHexString(mask));
    return "receive " + what + " from " + (connection == null ? "any peer" : connection);
  }

  @Override
  boolean endsUnobserved() {
    return false;
  }

  @Override
  boolean speaksForConnection() {
    return engine.managed || forBody;
  }

  @Override
  @Nullable UcxException endDetour(HostBuffer buffer) {
    int status = engine.devices.copy(buffer.address(), address, size);
    return status == Status.OK ? null : Failures.ofOperation(describe(), status);
  }

  @Override
  void tick() {
    if (marked && connection != null && milestones.anyPassed()) {
      connection.liveness.heard();
    }
  }

  @Override
  void leave() {
    postedNode.unlink();
    if (fetching && connection != null) {
      connection.unfinishedFetches--;
      connection.liveness.bytesUnderWay -= unseenBytes;
      if (failure() == null) {
        connection.liveness.heard();
      }
    }
    fetching = false;
  }

  @Override
  void recycle() {
    withdrawRequest();
    if (staged) {
      // It may be a large array of the user's.
      target = null;
    }
    claimed = null;
    engine.receiver.spares.keep(this);
  }

  private void withdrawRequest() {
    SentRequest sent = unfollow();
    if (sent != null) {
      sent.withdraw();
    }
  }
}
