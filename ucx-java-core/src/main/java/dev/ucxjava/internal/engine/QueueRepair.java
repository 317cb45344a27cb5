package dev.ucxjava.internal.engine;

import dev.ucxjava.UcxVersion;
import dev.ucxjava.internal.log.Log;
import dev.ucxjava.internal.ucx.PossibleWriters;
import dev.ucxjava.internal.ucx.SharedQueues;
import dev.ucxjava.internal.ucx.SharedQueues.Write;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * Frees a shared-memory queue from a peer that died in the middle of a write. All local peers share
 * a worker's queue, and UCX would wait for that slot, deaf to the others, for ever.
 */
final class QueueRepair {
  private static final int LOOKS_UNTIL_WARNING = 1000 / Engine.TICK_MILLIS;

  private final boolean possible;
  private Map<Write, Stall> stalls = Map.of();
  private boolean suspected;

  private static final class Stall {
    int looks;
    @Nullable PossibleWriters writers;
    String culprit = "a process that cannot be seen from here";
  }

  QueueRepair(UcxVersion version) {
    this.possible = SharedQueues.knows(version);
  }

  /** A connection has failed, so the next ticks are to look at the queues. */
  void suspect() {
    suspected = possible;
  }

  void tick() {
    if (!suspected) {
      return;
    }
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
    suspected = !current.isEmpty();
  }

  /** A line for each queue that is known to be blocked. */
  List<String> describe() {
    return stalls.values().stream()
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
