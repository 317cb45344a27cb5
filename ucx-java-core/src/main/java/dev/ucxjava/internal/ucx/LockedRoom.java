package dev.ucxjava.internal.ucx;

import dev.ucxjava.Transport;
import dev.ucxjava.UcxException;
import dev.ucxjava.UcxStatus;
import dev.ucxjava.internal.os.LockLimit;
import dev.ucxjava.internal.os.ProcFiles;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * Admits a worker only if its RDMA queues will fit under the limit on locked memory. UCX never
 * fails for want of them: it tries again for ever, in creating the worker or in connecting.
 */
final class LockedRoom {
  private static final Pattern PINNED = Pattern.compile("VmPin:\\s+(\\d{1,15}) kB");
  private static final long PER_IDLE_INTERFACE = 4 << 20;

  /** UCX locks most of a worker's memory only at its first connection, so they are counted. */
  private static int workers;

  private LockedRoom() {}

  /** Takes room for a worker of that context, and returns what gives it back. */
  static Runnable reserve(UcpContext context) {
    LockLimit limit = LockLimit.OF_PROCESS;
    if (!limit.isFinite() || !RdmaTransports.anyIn(context.transports())) {
      return () -> {};
    }
    admit(limit, locked());
    return LockedRoom::giveBack;
  }

  /** Whether an interface of that transport can be opened, if it is not then used. */
  static boolean allowsOpening(Transport transport) {
    LockLimit limit = LockLimit.OF_PROCESS;
    return !limit.isFinite()
        || !RdmaTransports.anyIn(List.of(transport))
        || limit.bytes() - locked() >= PER_IDLE_INTERFACE;
  }

  private static long locked() {
    Matcher pinned = PINNED.matcher(ProcFiles.read(ProcFiles.SELF.resolve("status")));
    return pinned.find() ? Long.parseLong(pinned.group(1)) << 10 : 0;
  }

  private static synchronized void admit(LockLimit limit, long locked) {
    if (!limit.admitsWorker(workers, locked)) {
      throw new UcxException(
          "creating a worker failed: each takes "
              + (LockLimit.PER_WORKER >> 20)
              + " MiB of the limit on locked memory, "
              + workers
              + " exist, and "
              + (locked >> 10)
              + " KiB are locked already; "
              + limit.describe()
              + ", or leave RDMA out with TLS=^ib",
          UcxStatus.NO_MEMORY);
    }
    workers++;
  }

  private static synchronized void giveBack() {
    workers--;
  }
}
