package dev.ucxjava.internal.stream;

import dev.ucxjava.UcxException;
import dev.ucxjava.UcxStatus;
import dev.ucxjava.internal.collections.Chain;
import dev.ucxjava.internal.connection.Connection;
import dev.ucxjava.internal.connection.Operation;
import dev.ucxjava.internal.connection.OperationGroup;
import dev.ucxjava.internal.memory.Block;
import dev.ucxjava.internal.memory.BufferPool;
import dev.ucxjava.internal.memory.MemoryOwner;
import dev.ucxjava.internal.transfer.PoolQueue;
import dev.ucxjava.internal.transfer.ReceiveOperation;
import dev.ucxjava.internal.transfer.Receiver;
import dev.ucxjava.internal.transfer.Transfers;
import java.lang.foreign.MemorySegment;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** The receives of all frames of one list. Those that need the pool get their blocks together. */
public final class FrameFetch extends OperationGroup implements PoolQueue.Waiter {
  private final Chain.Node<PoolQueue.Waiter> roomNode = new Chain.Node<>(this);
  private final Transfers transfers;
  private final Receiver receiver;
  private final BufferPool pool;
  private final Manifest manifest;
  private final List<MemorySegment> segments;
  private final List<@Nullable MemoryOwner> owners;

  /** The size of each frame that goes to the pool, and 0 for the others. */
  private final long[] pooledSizes;

  private @Nullable Block[] blocks;
  private boolean started;
  private boolean withdrawn;

  private FrameFetch(
      Transfers transfers,
      Manifest manifest,
      List<MemorySegment> segments,
      List<@Nullable MemoryOwner> owners) {
    super(transfers.operations(), manifest.from());
    this.transfers = transfers;
    this.receiver = transfers.receiver();
    this.pool = transfers.payloads().pool();
    this.manifest = manifest;
    this.segments = segments;
    this.owners = owners;
    this.pooledSizes = FrameLists.pooledSizes(manifest.frames(), owners);
    this.blocks = new Block[owners.size()];
  }

  static FrameFetch start(
      Transfers transfers,
      Manifest manifest,
      List<MemorySegment> segments,
      List<@Nullable MemoryOwner> owners) {
    FrameFetch fetch = new FrameFetch(transfers, manifest, segments, owners);
    fetch.start();
    return fetch;
  }

  /** Hands over, for each frame that went to the pool, its block. */
  public @Nullable Block[] takeBlocks() {
    @Nullable Block[] taken = blocks;
    blocks = new Block[0];
    return taken;
  }

  @Override
  public boolean proceed() {
    @Nullable Block[] reserved;
    try {
      // What an ended connection has left is here already, or lost.
      reserved = pool.takeToReceive(pooledSizes, manifest.from().hasEnded());
    } catch (OutOfMemoryError e) {
      refuse(new UcxException(describe() + " failed: " + e.getMessage(), UcxStatus.NO_MEMORY));
      return true;
    }
    if (reserved == null) {
      return false;
    }
    started = true;
    roomNode.unlink();
    delist();
    enter(Stage.IN_FLIGHT);
    for (int i = 0; i < reserved.length; i++) {
      if (sizeOf(i) > 0) {
        receive(i, reserved[i]);
      }
    }
    seal();
    return true;
  }

  @Override
  public boolean withdraw() {
    withdrawn = isWaiting() || endsUnobserved();
    return super.withdraw();
  }

  @Override
  public String describe() {
    return "receive of " + manifest.frames().size() + " frames from " + manifest.from();
  }

  @Override
  public String describeWait() {
    return "waiting for room in the pool (poolLimit)";
  }

  @Override
  protected void connectionEnded(Connection ended) {
    var _ = proceed();
  }

  @Override
  protected @Nullable UcxException memberEnded(Operation member) {
    if (member.failure() != null) {
      return member.failure();
    }
    ReceiveOperation receive = (ReceiveOperation) member;
    int index = (int) receive.token();
    if (receive.size() != receive.capacity()) {
      return new UcxException(
          describe() + " failed: frame " + index + " is shorter than announced");
    }
    if (receive.isPooled()) {
      blocks[index] = receive.takeBlock();
    }
    return null;
  }

  @Override
  protected boolean endsUnobserved() {
    return owners.stream().allMatch(Objects::isNull);
  }

  @Override
  protected void leave() {
    roomNode.unlink();
    if (!started) {
      owners.stream().filter(Objects::nonNull).forEach(operations::release);
    }
    if (withdrawn && failure() == null) {
      putBack();
    }
  }

  @Override
  protected void recycle() {
    for (Block block : takeBlocks()) {
      if (block != null) {
        block.release();
      }
    }
  }

  private void start() {
    long total = Arrays.stream(pooledSizes).sum();
    boolean mayTry =
        total == 0 || manifest.from().hasEnded() || transfers.poolQueue().isOpenTo(total);
    if (!mayTry || !proceed()) {
      enter(Stage.WAITING);
      enlist();
      transfers.poolQueue().addReceive(roomNode, total);
    }
  }

  private void receive(int index, @Nullable Block block) {
    ReceiveOperation receive = receiver.prepare();
    if (block != null) {
      receive.using(block);
    } else {
      receive.reserving(segments.get(index), Objects.requireNonNull(owners.get(index)));
    }
    receive.limitedTo(sizeOf(index));
    add(
        receiver.post(receive, manifest.from(), manifest.frameTag(), ReceiveOperation.EXACT),
        index);
  }

  private void refuse(UcxException failure) {
    FrameLists.drop(receiver, manifest);
    finish(failure);
  }

  /** Queues the frames that it has got again, and then what announces them. */
  private void putBack() {
    Connection sender = transfers.dialect().asSender(manifest.from());
    @Nullable Block[] got = takeBlocks();
    // Each goes in front of those that have the same place.
    for (int i = got.length - 1; i >= 0; i--) {
      Block block = got[i];
      if (block != null) {
        receiver.putBack(sender, manifest.frameTag(), block, sizeOf(i), manifest.order());
      }
    }
    FrameLists.putBack(transfers, manifest);
  }

  private long sizeOf(int index) {
    return manifest.frames().get(index).size();
  }
}
