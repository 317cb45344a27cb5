package dev.ucxjava.testing;

import dev.ucxjava.Worker;
import dev.ucxjava.WorkerStats;
import java.time.Duration;

/** What workers still hold. Look before their context is closed, which sweeps it all up. */
public final class Leftovers {
  private Leftovers() {}

  /** Fails unless, within that time, both workers are idle and have no endpoint. */
  public static void requireNone(Duration patience, Worker server, Worker client) {
    if (!Waits.holdsWithin(patience, () -> isEmpty(server) && isEmpty(client))) {
      throw new AssertionError(
          "left behind:\n" + describe("server", server) + describe("client", client));
    }
    requireNoneLost(server);
    requireNoneLost(client);
  }

  /** The collector must not have made up for a close that is missing. */
  public static void requireNoneLost(Worker worker) {
    if (worker.dump().contains("lost unread")) {
      throw new AssertionError("left behind:\n" + worker.dump());
    }
  }

  static boolean isIdle(Worker worker) {
    WorkerStats stats = worker.stats();
    return stats.pendingOperations() + stats.requestsInFlight() + stats.heldMessages() == 0
        && stats.pooledBytesInUse() == 0;
  }

  private static boolean isEmpty(Worker worker) {
    return worker.stats().endpoints() == 0 && isIdle(worker);
  }

  private static String describe(String name, Worker worker) {
    return name + " " + worker.stats() + "\n" + worker.dump();
  }
}
