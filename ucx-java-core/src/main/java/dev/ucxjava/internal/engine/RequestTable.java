package dev.ucxjava.internal.engine;

import dev.ucxjava.UcxException;
import dev.ucxjava.UcxStatus;
import dev.ucxjava.internal.ucx.Status;
import dev.ucxjava.internal.ucx.UcpWorker;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The requests that UCX holds. UCX knows each by a slot number, never by an object. */
final class RequestTable {
  /** How many requests there have been. */
  int added;

  private final UcpWorker worker;

  private @Nullable Operation[] operations = new Operation[0];
  private long[] requests = new long[0];
  private int[] statuses = new int[0];
  private int[] freeSlots = new int[0];
  private int[] endedSlots = new int[0];
  private int freeCount;
  private int endedHead;
  private int endedCount;

  /** Whether a request was added since the last {@link #drain()}. */
  private boolean fresh;

  RequestTable(UcpWorker worker) {
    this.worker = worker;
    grow();
  }

  /** The slot that the next {@link #add} fills. UCX may report it ended even before that. */
  int nextSlot() {
    return freeSlots[freeCount - 1];
  }

  void add(Operation operation, long request) {
    int slot = freeSlots[--freeCount];
    operations[slot] = operation;
    requests[slot] = request;
    added++;
    fresh = true;
    if (freeCount == 0) {
      grow();
    }
  }

  int size() {
    return operations.length - freeCount;
  }

  boolean awaitsProgress() {
    return fresh || endedCount > 0;
  }

  /** Records an end. Called from inside UCX. */
  void ended(int slot, int status) {
    statuses[slot] = status;
    endedSlots[(endedHead + endedCount++) & (endedSlots.length - 1)] = slot;
  }

  /** Completes the operations whose requests have ended, and returns whether there were any. */
  boolean drain() {
    fresh = false;
    boolean any = endedCount > 0;
    while (endedCount > 0) {
      int slot = endedSlots[endedHead];
      endedHead = (endedHead + 1) & (endedSlots.length - 1);
      endedCount--;
      int status = statuses[slot];
      Operation operation = operations[slot];
      if (operation != null) {
        if (status == Status.OK) {
          operation.succeeded(requests[slot]);
        }
        vacate(slot);
        operation.completed(status);
      }
    }
    return any;
  }

  /** Looks at each operation in flight, and fails those whose message is not coming after all. */
  void tick(long now) {
    for (int slot = 0; size() > 0 && slot < operations.length; slot++) {
      Operation operation = operations[slot];
      if (operation == null || operation.stage() != Operation.Stage.IN_FLIGHT) {
        continue;
      }
      if (now >= operation.giveUpAt) {
        operation.abandon(Failures.stalled(operation));
      } else {
        operation.tick();
      }
    }
  }

  /** Whether UCX holds a request that somebody still waits for. */
  boolean anyAwaited() {
    return Arrays.stream(operations)
        .anyMatch(operation -> operation != null && operation.stage() == Operation.Stage.IN_FLIGHT);
  }

  /**
   * Fails and frees every request, ahead of the worker's destruction. Returns what to run after it,
   * when their memory may go.
   */
  Runnable abandonAll(UcxException failure) {
    List<Operation> abandoned = new ArrayList<>();
    for (int slot = 0; slot < operations.length; slot++) {
      Operation operation = vacate(slot);
      if (operation != null) {
        if (operation.stage() == Operation.Stage.IN_FLIGHT) {
          operation.abandon(failure);
        }
        abandoned.add(operation);
      }
    }
    return () -> abandoned.forEach(operation -> operation.completed(UcxStatus.CANCELED.code()));
  }

  private @Nullable Operation vacate(int slot) {
    Operation operation = operations[slot];
    if (operation != null) {
      worker.freeRequest(requests[slot]);
      operations[slot] = null;
      freeSlots[freeCount++] = slot;
    }
    return operation;
  }

  private void grow() {
    int old = operations.length;
    int capacity = Math.max(64, 2 * old);
    int[] ended = new int[capacity];
    for (int i = 0; i < endedCount; i++) {
      ended[i] = endedSlots[(endedHead + i) & (old - 1)];
    }
    endedSlots = ended;
    endedHead = 0;
    operations = Arrays.copyOf(operations, capacity);
    requests = Arrays.copyOf(requests, capacity);
    statuses = Arrays.copyOf(statuses, capacity);
    freeSlots = Arrays.copyOf(freeSlots, capacity);
    for (int slot = capacity - 1; slot >= old; slot--) {
      freeSlots[freeCount++] = slot;
    }
  }
}
