package dev.ucxjava.internal.lane.framed;

import dev.ucxjava.UcxException;
import dev.ucxjava.UcxStatus;
import dev.ucxjava.internal.lane.LaneStatus;
import dev.ucxjava.internal.lane.Transfer;
import dev.ucxjava.internal.memory.Block;

/** Has the pipe bring a body that nobody has taken, as its sender must not wait for a receive. */
final class Prefetch extends Transfer {
  private final FramedLane lane;
  private final Body body;
  private final Block into;

  Prefetch(FramedLane lane, Body body, Block into) {
    this.lane = lane;
    this.body = body;
    this.into = into;
    memory = into;
    address = into.address();
  }

  void start(Pipe.Rendezvous announced) {
    size = announced.size();
    lane.countPrefetch(1);
    // The pipe may outlast a drop, so it has a reference of its own.
    var _ = into.tryRetain();
    int status = announced.fetch(this);
    if (!LaneStatus.isPending(status)) {
      completed(status);
    }
  }

  @Override
  public void completed(int status) {
    into.release();
    lane.countPrefetch(-1);
    if (status == LaneStatus.OK) {
      body.prefetched();
    } else {
      // Its send may have completed, so only the connection can report the loss.
      lane.broke(status, null);
      body.lose(UcxStatus.CONNECTION_RESET.code());
    }
  }

  /** A receive that waits for it must not outlast the lane. */
  @Override
  public void tick() {
    if (!lane.isAlive()) {
      body.endTarget(UcxStatus.CONNECTION_RESET.code());
    }
  }

  @Override
  public boolean isAwaited() {
    return body.hasTarget();
  }

  @Override
  public void abandon(UcxException failure) {
    body.endTarget(UcxStatus.CANCELED.code());
  }
}
