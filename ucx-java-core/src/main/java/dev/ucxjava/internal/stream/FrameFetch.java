package dev.ucxjava.internal.stream;

import dev.ucxjava.UcxException;
import dev.ucxjava.internal.connection.Operation;
import dev.ucxjava.internal.connection.OperationGroup;
import dev.ucxjava.internal.memory.Block;
import dev.ucxjava.internal.memory.MemoryOwner;
import dev.ucxjava.internal.transfer.ReceiveOperation;
import dev.ucxjava.internal.transfer.Receiver;
import dev.ucxjava.internal.transfer.Transfers;
import java.lang.foreign.MemorySegment;
import org.jspecify.annotations.Nullable;

/** The receives of all frames of one list. */
public final class FrameFetch extends OperationGroup {
  private final Receiver receiver;
  private final Manifest manifest;
  private @Nullable Block[] blocks;

  FrameFetch(Transfers transfers, Manifest manifest) {
    super(transfers.operations(), manifest.from());
    this.receiver = transfers.receiver();
    this.manifest = manifest;
    this.blocks = new Block[manifest.frames().size()];
  }

  /** Hands over, for each frame that went to the pool, its block. */
  public @Nullable Block[] takeBlocks() {
    @Nullable Block[] taken = blocks;
    blocks = new Block[0];
    return taken;
  }

  @Override
  public String describe() {
    return "receive of " + manifest.frames().size() + " frames from " + manifest.from();
  }

  /** Starts the receive of the next frame that is not empty; into the pool if it has no owner. */
  void receive(int index, MemorySegment into, @Nullable MemoryOwner owner) {
    ReceiveOperation receive = receiver.prepare();
    if (owner != null) {
      receive.reserving(into, owner);
    }
    receive.limitedTo(manifest.frames().get(index).size());
    add(
        receiver.post(receive, manifest.from(), manifest.frameTag(), ReceiveOperation.EXACT),
        index);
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
    return false;
  }

  @Override
  protected void recycle() {
    for (Block block : takeBlocks()) {
      if (block != null) {
        block.release();
      }
    }
  }
}
