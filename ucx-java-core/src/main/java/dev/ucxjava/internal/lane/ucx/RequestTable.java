package dev.ucxjava.internal.lane.ucx;

import dev.ucxjava.UcxException;
import dev.ucxjava.UcxStatus;
import dev.ucxjava.internal.lane.LaneStatus;
import dev.ucxjava.internal.lane.Network;
import dev.ucxjava.internal.lane.Transfer;
import dev.ucxjava.internal.ucx.UcpWorker;
import dev.ucxjava.internal.ucx.abi.Status;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;

/** The requests that UCX holds, by their slots. */
final class RequestTable {
  /** Stands for a request whose result interests nobody, though it should be let end. */
  static final Transfer UNOBSERVED =
      new Transfer() {
        @Override
        public void completed(int status) {}

        @Override
        public boolean isAwaited() {
          return true;
        }
      };

  private final UcpWorker worker;
  private UcxRequest[] requests = new UcxRequest[0];
  private int[] freeSlots = new int[0];
  private int[] endedSlots = new int[0];
  private int freeCount;
  private int endedHead;
  private int endedCount;
  private int added;

  /** Whether a request was added since the last {@link #drain()}. */
  private boolean fresh;

  RequestTable(UcpWorker worker) {
    this.worker = worker;
    grow();
  }

  /** The request for the next call. UCX may report it ended even before {@link #posted}. */
  UcxRequest next() {
    return requests[freeSlots[freeCount - 1]];
  }

  /** Takes what a call under {@link #next()} returned, and gives a {@link LaneStatus}. */
  int posted(UcxRequest request, Transfer transfer, long result) {
    if (!Status.isRequest(result)) {

      return request.finish(transfer, 0, (int) result);
    }
    request.transfer = transfer;
    request.handle = result;
    added++;
    fresh = true;
    if (--freeCount == 0) {
      grow();
    }
    return LaneStatus.PENDING;
  }

  int size() {
    return requests.length - freeCount;
  }

  int added() {
    return added;
  }

  boolean awaitsProgress() {
    return fresh || endedCount > 0;
  }

  /** Records an end. Called from inside UCX. */
  void ended(int slot, int status) {
    requests[slot].status = status;
    endedSlots[(endedHead + endedCount++) & (endedSlots.length - 1)] = slot;
  }

  /** Completes the transfers whose requests have ended, and returns whether there were any. */
  boolean drain() {
    fresh = false;
    boolean any = endedCount > 0;
    while (endedCount > 0) {
      UcxRequest request = requests[endedSlots[endedHead]];
      endedHead = (endedHead + 1) & (endedSlots.length - 1);
      endedCount--;
      Transfer transfer = request.transfer;
      if (transfer != null) {
        int status = request.finish(transfer, request.handle, request.status);
        vacate(request);
        transfer.completed(status);
      }
    }
    return any;
  }

  void tick() {
    for (int slot = 0; size() > 0 && slot < requests.length; slot++) {
      Transfer transfer = requests[slot].transfer;
      if (transfer != null && transfer.isAwaited()) {
        transfer.tick();
      }
    }
  }

  boolean isAnyAwaited() {
    return Arrays.stream(requests)
        .anyMatch(request -> request.transfer != null && request.transfer.isAwaited());
  }

  /** As {@link Network#abandonTransfers}. */
  Runnable abandonAll(UcxException failure) {
    int cancelled = UcxStatus.CANCELED.code();
    List<Runnable> completions = new ArrayList<>();
    for (UcxRequest request : requests) {
      Transfer transfer = request.transfer;
      if (transfer != null) {
        vacate(request);
        if (transfer.isAwaited()) {
          transfer.abandon(failure);
        }
        completions.add(() -> transfer.completed(request.finish(transfer, 0, cancelled)));
      }
    }
    return () -> completions.forEach(Runnable::run);
  }

  private void vacate(UcxRequest request) {
    worker.freeRequest(request.handle);
    request.transfer = null;

    freeSlots[freeCount++] = request.slot;
  }

  private void grow() {
    int old = requests.length;
    int capacity = Math.max(64, 2 * old);
    int[] ended = new int[capacity];
    for (int i = 0; i < endedCount; i++) {
      ended[i] = endedSlots[(endedHead + i) & (old - 1)];
    }
    endedSlots = ended;
    endedHead = 0;
    requests = Arrays.copyOf(requests, capacity);
    freeSlots = Arrays.copyOf(freeSlots, capacity);
    for (int slot = capacity - 1; slot >= old; slot--) {
      requests[slot] = new UcxRequest(slot);
      freeSlots[freeCount++] = slot;
    }
  }
}
