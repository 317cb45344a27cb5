package dev.ucxjava.internal.ucx.quirks;

import dev.ucxjava.internal.os.ProcFiles;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * The threads that may be in the middle of an unfinished write, as a slot does not name its writer.
 * At first that is every thread of every process that maps the queue. A write takes microseconds
 * and waits for nothing, so a thread is cleared once it is seen to sleep, to have run, or to be
 * gone.
 */
public final class PossibleWriters {
  /** Two of the kernel's ticks are at least 10 ms on a processor. */
  private static final long TICKS_TO_CLEAR = 2;

  private static final Set<String> ASLEEP_OR_DEAD = Set.of("S", "Z", "X");

  /** A frozen control group, such as a paused container, shows its threads as asleep in these. */
  private static final Set<String> FREEZER = Set.of("do_freezer_trap", "get_signal");

  /** Each thread's folder, and the ticks that it had used when first seen. */
  private final Map<Path, Long> threads = new HashMap<>();

  private record Activity(boolean idle, long ticks) {}

  private PossibleWriters() {}

  /** Lists them, or returns null if one of the processes is hidden from this one. */
  public static @Nullable PossibleWriters of(SharedQueues.Write write) {
    SharedMapping.Identity queue = write.queue().identity();
    PossibleWriters writers = new PossibleWriters();
    long mappings = 0;
    for (Path process : ProcFiles.numbered(ProcFiles.ROOT)) {
      long count =
          SharedMapping.in(process).stream().filter(m -> m.identity().equals(queue)).count();
      if (count > 0) {
        mappings += count;
        for (Path thread : ProcFiles.numbered(process.resolve("task"))) {
          writers.threads.put(thread, activityOf(thread).ticks());
        }
      }
    }
    return mappings > 0 && (!queue.systemV() || mappings == attachments(queue)) ? writers : null;
  }

  /** Looks at the threads again, and returns the processes that still have one under suspicion. */
  public List<String> remaining() {
    String stat = ProcFiles.read(ProcFiles.ROOT.resolve("thread-self/stat"));
    String caller = stat.substring(0, Math.max(0, stat.indexOf(' ')));
    threads
        .entrySet()
        .removeIf(
            entry -> {
              Activity activity = activityOf(entry.getKey());
              return entry.getKey().endsWith(caller)
                  || activity.idle()
                  || activity.ticks() - entry.getValue() >= TICKS_TO_CLEAR;
            });
    return threads.keySet().stream()
        .map(thread -> thread.getName(1).toString())
        .distinct()
        .toList();
  }

  private static Activity activityOf(Path thread) {
    String stat = ProcFiles.read(thread.resolve("stat"));
    if (stat.isEmpty()) {
      return new Activity(!Files.exists(thread), 0);
    }
    // After the name come the state and, eleven fields on, the user and system time.
    String[] fields = stat.substring(stat.lastIndexOf(')') + 2).split(" ", 14);
    boolean idle =
        ASLEEP_OR_DEAD.contains(fields[0])
            && !FREEZER.contains(ProcFiles.read(thread.resolve("wchan")));
    return new Activity(idle, Long.parseLong(fields[11]) + Long.parseLong(fields[12]));
  }

  /** The kernel's count, which includes other users' processes and other containers'. */
  private static long attachments(SharedMapping.Identity segment) {
    return ProcFiles.read(ProcFiles.ROOT.resolve("sysvipc/shm"))
        .lines()
        .map(line -> line.strip().split(" +", 8))
        .filter(fields -> fields[1].equals(segment.inode()))
        .mapToLong(fields -> Long.parseLong(fields[6]))
        .sum();
  }
}
