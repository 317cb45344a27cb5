package dev.ucxjava.internal.transfer;

import dev.ucxjava.EndpointClosedException;
import dev.ucxjava.PeerFailedException;
import dev.ucxjava.UcxException;
import dev.ucxjava.internal.collections.Chain;
import dev.ucxjava.internal.connection.Connection;
import dev.ucxjava.internal.connection.Operation;
import dev.ucxjava.internal.connection.Operations;
import dev.ucxjava.internal.connection.Outcome;
import dev.ucxjava.internal.lane.Arrivals;
import dev.ucxjava.internal.memory.Block;
import dev.ucxjava.internal.memory.MemoryKind;
import dev.ucxjava.internal.memory.MemoryOwner;
import java.lang.foreign.MemorySegment;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * A receive. {@link Receiver#prepare} gives one that takes a message of any size into the pool;
 * {@link #into} or {@link #claiming} change that before it is started.
 */
@SuppressWarnings({"ReferenceEquality", "MemorySegmentReferenceEquality"})
public final class ReceiveOperation extends Operation {
  /** The mask that compares all bits. */
  public static final long EXACT = -1;

  /** Where the message goes. */
  private enum Target {
    POOL,
    /** A segment. If its arena is closed first, the receive fails and leaves the message. */
    SEGMENT,
    /** A segment that takes its message whatever becomes of its arena. */
    RESERVED_SEGMENT,
    /** The pool, for a {@link StagedCopy} to bring it to a segment. */
    STAGED,
    /** Nowhere yet: the outcome fetches or drops it. */
    CLAIM;

    private static final Target[] ALL = values();
  }

  private enum Phase {
    UNMATCHED,
    MATCHED,
    /** Its connection counts it among the messages that are on their way in. */
    FETCHING;

    private static final Phase[] ALL = values();
  }

  final Chain.Node<ReceiveOperation> postedNode = new Chain.Node<>(this);

  long mask;
  long order;
  MemorySegment segment = MemorySegment.NULL;
  long segmentOffset;

  private final Dialect dialect;
  private final Receiver receiver;

  // Kept as numbers, for the reason that Operation gives.
  private int target;
  private int phase;

  /** The sender and the tag that are wanted, and after a match the message's. */
  private @Nullable Connection sender;

  private long tag;
  private long capacity;
  private boolean forBody;
  private long messageOrder;

  /** Whether it was withdrawn in flight, so that its message is to be queued again. */
  private boolean putsBack;

  private Fetcher.@Nullable Wait roomWait;

  private @Nullable InboundMessage claimed;

  /** The unfinished request whose reply it waits for. */
  private @Nullable SentRequest request;

  ReceiveOperation(Operations operations, Dialect dialect, Receiver receiver) {
    super(operations);
    this.dialect = dialect;
    this.receiver = receiver;
  }

  /**
   * Receives into the segment, and takes over the reference to {@code memory}. If that is null the
   * message is staged.
   */
  public ReceiveOperation into(
      MemorySegment into, long offset, long room, @Nullable MemoryOwner memory) {
    this.memory = memory;
    address = memory == null ? 0 : memory.addressOf(into, offset);
    if (segment != into) {
      segment = into;
    }
    segmentOffset = offset;
    aim(memory == null ? Target.STAGED : Target.SEGMENT);
    return limitedTo(room);
  }

  /** As {@link #into}, for one of a series in which stepping aside would shift all later ones. */
  public ReceiveOperation reserving(MemorySegment into, MemoryOwner memory) {
    into(into, 0, into.byteSize(), memory);
    aim(Target.RESERVED_SEGMENT);
    return this;
  }

  /** Fails on a message that is larger. */
  public ReceiveOperation limitedTo(long room) {
    capacity = room;
    return this;
  }

  /** Only claims the message, for the outcome to fetch or drop. */
  public ReceiveOperation claiming() {
    aim(Target.CLAIM);
    return this;
  }

  public long tag() {
    return tag;
  }

  /** Who sent the message, where the wire tells. */
  public @Nullable Connection sender() {
    return sender;
  }

  /** The place of its message among all arrivals. */
  public long messageOrder() {
    return messageOrder;
  }

  public long capacity() {
    return capacity;
  }

  /** Whether the outcome has to take it over into a {@link StagedCopy}. */
  public boolean isStaged() {
    return target() == Target.STAGED;
  }

  /** Whether the outcome has to {@link #takeBlock()}, or else lose the message. */
  public boolean isPooled() {
    return target() == Target.POOL;
  }

  /** Hands over the block that a pooled receive has filled. */
  public Block takeBlock() {
    Block block = (Block) Objects.requireNonNull(memory);
    memory = null;
    return block;
  }

  /** The message that a claiming receive has got. */
  public InboundMessage claimed() {
    return Objects.requireNonNull(claimed);
  }

  public boolean isClaim() {
    return target() == Target.CLAIM;
  }

  @Override
  public boolean withdraw() {
    boolean onlyHeldBack = heldBack && stage() == Stage.OVER;
    withdrawRequest();
    if (onlyHeldBack) {
      discard();
      return true;
    }
    Connection from = sender;
    if (isReply() && from != null && !isMatched()) {
      receiver.cancelRequest(from, tag);
    }
    putsBack = isAwaited() && endsUnobserved() && !forBody && !isReply();
    return super.withdraw();
  }

  @Override
  public String describeWait() {
    return roomWait != null
        ? "waiting for room for " + size + " bytes in the pool (poolLimit)"
        : super.describeWait();
  }

  @Override
  public String describe() {
    String what =
        forBody
            ? "of the body of active message " + tag
            : dialect.describeTag(tag)
                + (mask == EXACT || isMatched() ? "" : " under mask 0x" + Long.toHexString(mask));
    return "receive " + what + " from " + (connection() == null ? "any peer" : connection());
  }

  @Override
  public boolean awaitsMessage() {
    return isWaiting() && roomWait == null;
  }

  void reset() {
    begin(connection(), null);
    aim(Target.POOL);
    advanceTo(Phase.UNMATCHED);
    capacity = Long.MAX_VALUE;
    mask = EXACT;
    forBody = false;
    putsBack = false;
  }

  /** Says what it waits for. It fails with that connection, and with none if that is null. */
  void await(@Nullable Connection source, long wanted, long wantedMask) {
    concern(source);
    setSender(dialect.asSender(source));
    tag = wanted;
    mask = wantedMask;
  }

  /** Ties it to a message. */
  void match(@Nullable Connection from, long label, long length, Arrivals.Form form, long arrival) {
    postedNode.unlink();
    messageOrder = arrival;
    advanceTo(Phase.MATCHED);
    setSender(from);
    if (from != null) {
      concern(from);
    }
    tag = label;
    size = length;
    forBody = !form.hasTag();
  }

  void awaitRoom(Fetcher.Wait wait) {
    roomWait = wait;
    enlist();
  }

  void stopAwaitingRoom() {
    if (roomWait != null) {
      roomWait.node.unlink();
      roomWait = null;
    }
  }

  void useBlock(Block block) {
    stopAwaitingRoom();
    memory = block;
    address = block.address();
  }

  void finishAsClaim(InboundMessage message) {
    message.claimed = true;
    message.claimant = connection();
    message.request = unfollow();
    claimed = message;
    finish(null);
  }

  /** Has its connection wait for it. */
  void beginFetch(Connection from) {
    advanceTo(Phase.FETCHING);

    from.addFetches(1);
  }

  public boolean isMatched() {
    return Phase.ALL[phase] != Phase.UNMATCHED;
  }

  /** Whether so many bytes can simply be copied to it, once it has memory. */
  boolean takesCopyOf(long length) {
    return length <= capacity
        && !isClaim()
        && (memory == null || memory.kind() == MemoryKind.HOST)
        && !hasLostItsMemory();
  }

  boolean hasLostItsMemory() {
    boolean watchesSegment = target() == Target.SEGMENT || isStaged();
    return (watchesSegment && !segment.scope().isAlive()) || (memory != null && memory.isClosed());
  }

  /**
   * Ties it to the send of its request: it fails with that, withdraws it, and is not over before
   * it. A claim is not held back, as the peer may keep the request until its reply is fetched.
   */
  void follow(SentRequest sent) {
    if (sent.isUnfinished()) {
      request = sent;
      sent.follower = this;
      heldBack = !isClaim();
    }
  }

  void requestEnded(@Nullable UcxException failure) {
    unfollow();
    if (isOver()) {
      report();
    } else if (failure != null && isWaiting()) {
      finish(failure);
    }
  }

  /** Receives into a block that has been taken for it. */
  public ReceiveOperation using(Block block) {
    useBlock(block);
    return this;
  }

  /** Disposes of a receive that has no outcome yet, and no message. */
  void discard() {
    if (isOver()) {
      attach(Outcome.IGNORED, 0);
    } else {
      withdraw();
    }
  }

  /** The pool's memory is nobody's to wait for. */
  @Override
  protected boolean endsUnobserved() {
    return isPooled() || isStaged();
  }

  @Override
  protected void succeeded() {
    if (putsBack) {
      receiver.putBack(sender, tag, takeBlock(), size, messageOrder);
    }
  }

  /** A message that came before an orderly close must not be lost for want of room. */
  @Override
  protected void connectionEnded(Connection ended) {
    if (roomWait == null || !roomWait.proceed()) {
      super.connectionEnded(ended);
    }
  }

  @Override
  protected UcxException explain(UcxException failure) {
    Connection from = sender;
    boolean ended =
        failure instanceof EndpointClosedException || failure instanceof PeerFailedException;
    return ended && from != null && isReply() && !isMatched() && from.hasPeerDrained()
        ? Rejection.CLOSED.toException(from)
        : failure;
  }

  @Override
  protected boolean speaksForConnection() {
    return sender != null;
  }

  @Override
  protected void leave() {
    postedNode.unlink();
    Connection from = connection();
    if (Phase.ALL[phase] == Phase.FETCHING && from != null) {
      advanceTo(Phase.MATCHED);
      from.addFetches(-1);
    }
    if (roomWait != null) {
      InboundMessage message = roomWait.message;
      stopAwaitingRoom();
      receiver.abandon(message);
    }
  }

  @Override
  protected void recycle() {
    withdrawRequest();
    if (isStaged()) {
      // It may be a large array of the user's.
      segment = MemorySegment.NULL;
    }
    claimed = null;
    receiver.keep(this);
  }

  private boolean isReply() {
    return sender != null && !forBody && WireFormat.isReply(tag);
  }

  private Target target() {
    return Target.ALL[target];
  }

  @SuppressWarnings("EnumOrdinal")
  private void aim(Target next) {
    target = next.ordinal();
  }

  @SuppressWarnings("EnumOrdinal")
  private void advanceTo(Phase next) {
    phase = next.ordinal();
  }

  private void setSender(@Nullable Connection from) {
    if (sender != from) {
      sender = from;
    }
  }

  /** Unties it from its request, and returns that. */
  private @Nullable SentRequest unfollow() {
    SentRequest sent = request;
    if (sent != null) {
      sent.follower = null;
      request = null;
      heldBack = false;
    }
    return sent;
  }

  private void withdrawRequest() {
    SentRequest sent = unfollow();
    if (sent != null) {
      sent.withdraw();
    }
  }
}
