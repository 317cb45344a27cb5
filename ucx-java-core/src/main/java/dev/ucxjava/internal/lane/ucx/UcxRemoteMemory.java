package dev.ucxjava.internal.lane.ucx;

import dev.ucxjava.AtomicOperation;
import dev.ucxjava.UcxStatus;
import dev.ucxjava.internal.lane.Instalments;
import dev.ucxjava.internal.lane.RemoteMemory;
import dev.ucxjava.internal.lane.Transfer;
import dev.ucxjava.internal.memory.RangeTable;
import dev.ucxjava.internal.ucx.UcpRemoteKey;
import org.jspecify.annotations.Nullable;

/** A peer's region behind a {@code ucp_rkey_h}. */
final class UcxRemoteMemory implements RemoteMemory {
  /** Enough to keep an adapter busy, without a request of UCX's for each of a long list. */
  private static final int RANGES_IN_FLIGHT = 256;

  private final UcpRemoteKey key;
  private final UcxLane lane;
  private final RequestTable requests;
  private final @Nullable RdmaBuffers rdma;
  private final long start;
  private final long mappedAt;
  private final boolean hasAtomics;

  private interface Access {
    int post(Transfer transfer, long offset);
  }

  UcxRemoteMemory(
      UcpRemoteKey key,
      UcxLane lane,
      RequestTable requests,
      @Nullable RdmaBuffers rdma,
      long start,
      boolean oldProtocols,
      boolean detectsFailures) {
    this.key = key;
    this.lane = lane;
    this.requests = requests;
    this.rdma = rdma;
    this.start = start;
    this.mappedAt = key.localAddress(start);
    // Debian 12's UCX 1.13 is miscompiled: on mapped memory its and, or and xor lose their operand.
    // Since 1.16, UCX's atomics do not work together with failure detection.
    this.hasAtomics = oldProtocols ? mappedAt == 0 : !detectsFailures;
  }

  @Override
  public long mappedAt() {
    return mappedAt;
  }

  @Override
  public boolean hasAtomics() {
    return hasAtomics;
  }

  @Override
  public int put(Transfer put, long offset) {
    if (!lane.isUsable()) {
      return UcxStatus.CONNECTION_RESET.code();
    }
    UcxRequest request = prepare(put);
    if (rdma != null) {
      request.use(rdma.forPut(put.memory(), put.address(), put.size()));
    }
    long result = key.put(request.buffer, put.size(), start + offset, request.type, request.slot);
    return requests.posted(request, put, result);
  }

  @Override
  public int get(Transfer get, long offset) {
    if (!lane.isUsable()) {
      return UcxStatus.CONNECTION_RESET.code();
    }
    UcxRequest request = prepare(get);
    if (rdma != null) {
      request.use(rdma.forGet(get.memory(), get.address(), get.size()));
      request.copiesBack = request.buffer != get.address();
    }
    long result = key.get(request.buffer, get.size(), start + offset, request.type, request.slot);
    return requests.posted(request, get, result);
  }

  @Override
  public int putRanges(Transfer put, RangeTable ranges) {
    return eachRange(put, ranges, this::put);
  }

  @Override
  public int getRanges(Transfer get, RangeTable ranges) {
    return eachRange(get, ranges, this::get);
  }

  @Override
  public int flush(Transfer flush) {
    return lane.isUsable() ? lane.flush(flush) : UcxStatus.CONNECTION_RESET.code();
  }

  @Override
  public int atomic(Transfer atomic, @Nullable AtomicOperation operation, long offset) {
    UcxRequest request = requests.next();
    int width = (int) atomic.size();
    long operand = atomic.address();
    long reply = operand + Long.BYTES;
    long result =
        operation == null
            ? key.compareAndSwap(width, operand, reply, start + offset, request.slot)
            : key.update(operation, width, operand, reply, start + offset, request.slot);
    return requests.posted(request, atomic, result);
  }

  @Override
  public void release() {
    key.destroy();
  }

  private static int eachRange(Transfer whole, RangeTable ranges, Access access) {
    return new Instalments(RANGES_IN_FLIGHT)
        .add(
            whole,
            ranges.count(),
            (part, row) ->
                access.post(
                    part.cover(ranges.offset(row, RangeTable.Column.LOCAL), ranges.length(row)),
                    ranges.offset(row, RangeTable.Column.REMOTE)));
  }

  private UcxRequest prepare(Transfer transfer) {
    UcxRequest request = requests.next();
    request.aimAt(transfer, transfer.size());
    return request;
  }
}
