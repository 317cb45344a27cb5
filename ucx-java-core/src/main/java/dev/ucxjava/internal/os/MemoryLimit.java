package dev.ucxjava.internal.os;

import java.nio.file.Path;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** How much memory this process may use: its machine's, or less by its control groups. */
public final class MemoryLimit {
  private static final Path GROUPS = Path.of("/sys/fs/cgroup");
  private static final Pattern MACHINE = Pattern.compile("MemTotal:\\s*(\\d+) kB");

  /** The line of the second version has no controller. */
  private static final Pattern GROUP = Pattern.compile("(?m)^\\d+:(memory)?:/(.*)$");

  private MemoryLimit() {}

  /** In bytes, or 0 if the kernel does not say. */
  public static long ofProcess() {
    return of(ProcFiles.ROOT, GROUPS);
  }

  static long of(Path proc, Path groups) {
    Matcher machine = MACHINE.matcher(ProcFiles.read(proc.resolve("meminfo")));
    long limit = machine.find() ? Long.parseLong(machine.group(1)) << 10 : 0;
    for (Matcher line = GROUP.matcher(ProcFiles.read(proc.resolve("self/cgroup"))); line.find(); ) {
      boolean first = line.group(1) != null;
      Path top = first ? groups.resolve("memory") : groups;
      // A container sees its own group at the top, whatever the path says.
      for (Path group = top.resolve(line.group(2));
          group != null && group.startsWith(top);
          group = group.getParent()) {
        String value =
            ProcFiles.read(group.resolve(first ? "memory.limit_in_bytes" : "memory.max")).strip();
        limit = value.matches("\\d{1,18}") ? Math.min(limit, Long.parseLong(value)) : limit;
      }
    }
    return limit;
  }
}
