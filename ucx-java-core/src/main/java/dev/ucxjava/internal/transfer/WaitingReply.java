package dev.ucxjava.internal.transfer;

import dev.ucxjava.UcxException;
import dev.ucxjava.internal.collections.Chain;
import dev.ucxjava.internal.connection.Connection;
import dev.ucxjava.internal.connection.Operation;
import dev.ucxjava.internal.memory.MemoryOwner;
import dev.ucxjava.internal.memory.Payloads;
import dev.ucxjava.internal.memory.PoolFullException;
import dev.ucxjava.internal.memory.Scattered;
import java.lang.foreign.MemorySegment;
import java.util.List;

/** A reply that needs a copy, for which the pool has no room yet. */
final class WaitingReply extends Operation implements PoolQueue.Waiter {
  private final Chain.Node<PoolQueue.Waiter> node = new Chain.Node<>(this);
  private final Requests requests;
  private final Payloads payloads;
  private final Connection to;
  private final long correlation;
  private final List<MemorySegment> segments;

  /** Keeps those of the segments valid that need no copy. */
  private final List<MemoryOwner> owners;

  WaitingReply(
      Transfers transfers,
      Connection to,
      long correlation,
      List<MemorySegment> segments,
      List<MemoryOwner> owners) {
    super(transfers.operations());
    this.requests = transfers.requests();
    this.payloads = transfers.payloads();
    this.to = to;
    this.correlation = correlation;
    this.segments = segments;
    this.owners = owners;
    begin(to, null);
    size = segments.stream().mapToLong(MemorySegment::byteSize).sum();
    to.flow().queue(size, true);
    if (to.takesSends()) {
      enlist();
      transfers.poolQueue().addCopy(node);
    } else {
      giveUp(to.cutShort(describe()));
    }
  }

  @Override
  public boolean proceed() {
    Scattered copy;
    try {
      copy = Scattered.forSending(payloads, segments);
    } catch (PoolFullException e) {
      if (!e.isPassing()) {
        giveUp(e.ofSend());
      }
      return !e.isPassing();
    } catch (RuntimeException | OutOfMemoryError e) {
      giveUp(new UcxException(describe() + " failed: " + e.getMessage(), e));
      return true;
    }
    node.unlink();
    enter(Stage.IN_FLIGHT);
    // From here on the send stands for it, in the queue and in reports.
    to.sendEnded(size, true);
    delist();
    size = 0;
    requests.delayedReply(to, correlation, copy).attach(sent -> finish(sent.failure()), 0);
    return true;
  }

  @Override
  public boolean withdraw() {
    if (isWaiting()) {
      requests.refuse(to, correlation, Rejection.REPLY_FAILED);
    }
    return super.withdraw();
  }

  @Override
  public String describe() {
    return "reply of " + size + " bytes to " + to;
  }

  @Override
  public String describeWait() {
    return "waiting for room in the pool (poolLimit)";
  }

  @Override
  protected void leave() {
    node.unlink();
    if (size > 0) {
      to.sendEnded(size, true);
    }
    owners.forEach(operations::release);
  }

  private void giveUp(UcxException failure) {
    requests.refuse(to, correlation, Rejection.REPLY_FAILED);
    finish(failure);
  }
}
