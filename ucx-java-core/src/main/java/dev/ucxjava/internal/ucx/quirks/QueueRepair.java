package dev.ucxjava.internal.ucx.quirks;

import dev.ucxjava.UcxVersion;
import dev.ucxjava.internal.log.Log;
import dev.ucxjava.internal.ucx.quirks.SharedQueues.Write;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;

/**
 * Frees a shared-memory queue from a peer that died in the middle of a write, on UCX before 1.24.
 * All local peers share a worker's queue, and UCX would wait for that slot, deaf to the others, for
 * ever. The search reads {@code /proc}, so it has a thread, which lives while there is a suspicion.
 */
public final class QueueRepair {
  private static final long PAUSE_NANOS = TimeUnit.MILLISECONDS.toNanos(25);
  private static final long LOOKS_UNTIL_WARNING = TimeUnit.SECONDS.toNanos(1) / PAUSE_NANOS;

  /** Counts the suspicions that no look has followed; the thread lives while it is not 0. */
  private static final AtomicInteger SUSPICIONS = new AtomicInteger();

  private static volatile List<String> blocked = List.of();

  private Map<Write, Stall> stalls = Map.of();

  private static final class Stall {
    int looks;
    @Nullable PossibleWriters writers;
    String culprit = "a process that cannot be seen from here";
  }

  private QueueRepair() {}

  /** A connection has failed, so the queues are to be looked at. */
  public static void suspect(UcxVersion version) {
    if (SharedQueues.knows(version) && SUSPICIONS.getAndIncrement() == 0) {
      try {
        Thread.ofPlatform().daemon().name("ucx-queue-repair").start(new QueueRepair()::watch);
      } catch (OutOfMemoryError e) {
        SUSPICIONS.set(0);
        Log.warn("Could not look for blocked shared-memory queues", e);
      }
    }
  }

  /** A line for each queue of this process that is known to be blocked. */
  public static List<String> blockedQueues() {
    return blocked;
  }

  private void watch() {
    int seen;
    do {
      LockSupport.parkNanos(PAUSE_NANOS);
      seen = SUSPICIONS.get();
      try {
        look();
      } catch (RuntimeException | Error e) {
        stalls = Map.of();
        Log.warn("Could not look for blocked shared-memory queues", e);
      }
    } while (!stalls.isEmpty() || !SUSPICIONS.compareAndSet(seen, 0));
  }

  private void look() {
    Map<Write, Stall> current = new HashMap<>();
    for (Write write : SharedQueues.unfinishedWrites()) {
      Stall stall = stalls.getOrDefault(write, new Stall());
      current.put(write, stall);
      // One look proves nothing: a healthy queue is written to all the time.
      if (++stall.looks > 1) {
        investigate(write, stall);
      }
    }
    stalls = current;
    blocked =
        current.values().stream()
            .filter(stall -> stall.looks > 1)
            .map(QueueRepair::describe)
            .toList();
  }

  private static void investigate(Write write, Stall stall) {
    if (stall.writers == null) {
      stall.writers = PossibleWriters.of(write);
    }
    if (stall.writers != null) {
      List<String> processes = stall.writers.remaining();
      if (processes.isEmpty()) {
        stall.looks = 0;
        if (SharedQueues.skip(write)) {
          Log.info("Skipped a shared-memory message whose sender died while writing it");
        }
        return;
      }
      stall.culprit = "process " + String.join(" or ", processes);
    }
    if (stall.looks == LOOKS_UNTIL_WARNING) {
      Log.warn(describe(stall));
    }
  }

  private static String describe(Stall stall) {
    return "A worker gets nothing over shared memory while "
        + stall.culprit
        + " is stopped in the middle of a write. Resume or kill it; the option TLS=^sm keeps"
        + " peers from blocking each other.";
  }
}
